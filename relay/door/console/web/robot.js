// One robot's page: joins its feed to the panels.

/** @import {Context, Detail, FeedEvent, Outcome} from "./types.js" */
import { call, follow, order } from "./api.js";
import { controls } from "./controls.js";
import { conversation } from "./conversation.js";
import { ask, button, field, fill, h, icon, refresh, sentence, toast } from "./dom.js";
import { revokeRobot } from "./enrol.js";
import { health } from "./health.js";
import { Helm } from "./helm.js";
import { stage } from "./stage.js";
import { video } from "./video.js";
import { ago, names, statePill, title } from "./words.js";

/**
 * @typedef {object} Handle
 * @property {string} id
 * @property {Helm} helm
 * @property {(action: string, params?: object) => Promise<Outcome>} run Runs an action that moves nothing.
 * @property {(action: string, params?: object) => Promise<void>} move Takes the controls and runs an action.
 * @property {(detail: Detail) => boolean} mayMove
 * @typedef {Context & Handle} Robot What each panel is given.
 */

/**
 * @param {HTMLElement} main
 * @param {Context} context
 * @param {string} reference The robot's id or name, as in a URL.
 */
export async function robotPage(main, context, reference) {
  try {
    show(main, context, await call("GET", `/robots/${reference}`, undefined, context.signal));
  } catch (error) {
    const reason = h("h2", {}, sentence(/** @type {Error} */ (error).message));
    fill(main, h("div", "card empty", reason, h("a", { class: "button", href: "#/" }, "Back to the fleet")));
  }
}

/**
 * @param {HTMLElement} main
 * @param {Context} context
 * @param {Detail} first
 */
function show(main, context, first) {
  const { id } = first;
  const { signal, session } = context;
  let latest = first;
  const send = follow(`/robots/${id}/feed`, signal, { message, down });
  const helm = new Helm(send, signal);
  /** @type {Robot} */
  const robot = {
    ...context,
    id,
    helm,
    run: (action, params) => order(id, "commands", { action, params }, signal),
    move: (action, params) => helm.during(() => robot.run(action, params)),
    mayMove: ({ online, vitals, controller = session.account.name }) =>
      context.operates && online && !vitals?.halted && controller === session.account.name,
  };

  const [top, figure, talk] = [heading(robot), stage(robot), conversation(robot)];
  const [camera, buttons, vitals] = [video(robot), controls(robot), health(robot)];
  const panels = [figure, camera, talk, buttons, vitals];
  const lost = h("p", { class: "banner", role: "alert", hidden: true }, "The relay cannot be reached. Trying again…");
  fill(main, top.element, lost, top.faults, h("div", "panels", ...panels.map((panel) => panel.element)));
  main.classList.add("robot-page");
  update(first);

  /** @param {Detail} detail */
  function update(detail) {
    latest = detail;
    if (detail.vitals?.halted) helm.release();
    for (const panel of [top, ...panels]) panel.update(detail);
  }

  /** @param {FeedEvent} event */
  function message(event) {
    switch (event.type) {
      case "pose":
        helm.seen = event.pose.at;
        return figure.showPose(event.pose);
      case "entry":
        return talk.add(event.entry);
      case "transcript":
        return talk.replace(event.transcript ?? []);
      case "robot":
        lost.hidden = true;
        helm.confirm(Boolean(event.steering));
        return update(event.robot);
      case "error":
        helm.release();
        return toast(sentence(event.error), "error");
    }
  }

  /** Nothing on the page may look live while it is not. */
  function down() {
    lost.hidden = false;
    helm.release();
    helm.confirm(false);
    const { id, name, model, plain, lastSeen } = latest;
    update({ id, name, model, plain, lastSeen, online: false, state: "unknown", health: "unknown" });
  }
}

/**
 * The robot's name, its faults and the emergency stop.
 * @param {Robot} robot
 */
function heading(robot) {
  const [name, facts, faults] = [h("div", "name"), h("p", "facts"), h("div", { class: "faults", role: "alert" })];
  const back = h("a", { class: "button quiet", href: "#/", "aria-label": "Back to the fleet" }, icon("back"));
  async function halt() {
    robot.helm.release();
    await order(robot.id, "stop");
  }
  // It is never disabled: it may get through when the feed does not.
  const stop = button("danger emergency", halt, icon("stop"), "Emergency stop");

  /** @param {string[]} groups */
  async function regroup(groups) {
    const input = h("input", { value: groups.join(", "), placeholder: "ground floor, classroom 2" });
    if (await ask({ title: "Groups", verb: "Save" }, field("Names, with commas between", input))) {
      await call("PUT", `/robots/${robot.id}/groups`, { groups: names(input.value) });
    }
  }
  async function forget() {
    const warning = h("p", "muted", "Its transcript and groups go too. It is listed again if it connects.");
    if (await ask({ title: "Forget this robot?", verb: "Forget", danger: true }, warning)) {
      await call("DELETE", `/robots/${robot.id}`);
      location.hash = "#/";
    }
  }

  return {
    element: h("div", "heading", back, h("div", {}, name, facts), robot.operates && stop),
    faults,
    /** @param {Detail} detail */
    update(detail) {
      const { model, plain, version, vitals, groups = [], online, watchers = [] } = detail;
      document.title = `${title(detail)} · Reachy Link`;
      refresh(name, [title(detail), detail.state], () => [h("h1", {}, title(detail)), statePill(detail)]);

      const others = watchers.filter((watcher) => watcher !== robot.session.account.name);
      const known = [
        plain ? "Plain client" : model,
        vitals?.backend === "sim" && "simulated",
        version,
        groups.join(", "),
        detail.enrolled && "enrolled",
        !online && (detail.lastSeen ? `last seen ${ago(detail.lastSeen)}` : "has not connected yet"),
        !online && detail.host?.load !== undefined && `last load ${detail.host.load.toFixed(1)}`,
        !online && detail.host?.signalDbm !== undefined && `last Wi-Fi signal ${detail.host.signalDbm} dBm`,
        others.length > 0 && `also watching: ${others.join(", ")}`,
      ].filter(Boolean);
      refresh(facts, known, () => [
        known.join(" · "),
        robot.administers && h("a", { class: "link", href: `#/settings/robots/${robot.id}` }, "Settings"),
        robot.administers && button("link", () => regroup(groups), "Groups"),
        robot.administers && detail.enrolled && button("link", () => revokeRobot(detail), "Revoke"),
        robot.administers && !detail.enrolled && detail.state === "offline" && button("link", forget, "Forget"),
      ]);

      const clearable = robot.operates && (vitals?.mode === "stopped" || vitals?.mode === "faulted");
      refresh(faults, [vitals?.faults, clearable], () =>
        (vitals?.faults ?? []).map(({ problem, remedy }, i) =>
          h(
            "div",
            `banner ${vitals?.halted && i === 0 ? "grave" : ""}`,
            icon("warning"),
            h("p", {}, h("strong", {}, sentence(problem)), remedy && sentence(remedy)),
            clearable && i === 0 && button("", () => order(robot.id, "clear-stop"), "Clear the stop"),
          ),
        ),
      );
    },
  };
}
