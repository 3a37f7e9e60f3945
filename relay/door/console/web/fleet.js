// The list of robots. Thousands are kept and searched, but only a page of them is in the document.

/** @import {Context, Outcome, Summary} from "./types.js" */
import { call, every, follow, order } from "./api.js";
import { ask, button, field, fill, h, icon, refresh, sentence, table, toast } from "./dom.js";
import { addRobotButton, canEnrol } from "./enrol.js";
import { portrait } from "./likeness.js";
import { rolloutPanel } from "./rollout.js";
import { ago, count, duration, statePill, title } from "./words.js";

const pageRows = 100;
const collator = new Intl.Collator(undefined, { numeric: true });
const healthWords = { ok: "Healthy", warning: "Warning", fault: "Fault", unknown: "Unknown" };

/** @type {Record<string, (robot: Summary) => boolean>} */
const views = {
  Robots: () => true,
  Online: (robot) => robot.online,
  "Need attention": (robot) => robot.health === "warning" || robot.health === "fault",
  Offline: (robot) => !robot.online,
};

/**
 * @param {HTMLElement} main
 * @param {Context} context
 */
export function fleetPage(main, context) {
  document.title = "Fleet · Reachy Link";
  /** @type {Map<string, Summary & {title: string, text: string}>} */
  const robots = new Map();
  /** @type {Map<string, HTMLTableRowElement>} */
  let rows = new Map();
  /** @type {string[]} */
  let sorted = [];
  let [view, limit] = ["Robots", pageRows];

  const narrow = () => {
    limit = pageRows;
    draw();
  };
  const search = h("input", {
    type: "search",
    placeholder: "Search",
    "aria-label": "Search the robots",
    input: narrow,
  });
  const group = h("select", { "aria-label": "Group", change: narrow });
  const tiles = Object.keys(views).map((name) => {
    const number = h("strong");
    const choose = () => {
      view = name;
      narrow();
    };
    return { name, number, element: button("tile", choose, number, h("span", {}, name)) };
  });
  const [body, foot, actions] = [h("tbody"), h("div", "foot"), h("div", "actions")];
  const lost = h("p", { class: "banner", role: "alert", hidden: true }, "The relay cannot be reached. Trying again…");
  const list = h(
    "div",
    { class: "stack", hidden: true },
    h("div", "tiles", ...tiles.map((tile) => tile.element)),
    h("div", "toolbar", h("label", "search", icon("search"), search), group, addRobotButton(context, ""), actions),
    rolloutPanel(context),
    h("div", "card fleet", table(["Robot", "State", "Health", "Version", "Round trip", "Last seen", ""], body), foot),
  );
  const empty = emptyState(context);
  fill(main, h("h1", {}, "Fleet"), lost, list, empty);

  function draw() {
    [list.hidden, empty.hidden] = [robots.size === 0, robots.size > 0];
    const all = sorted.flatMap((id) => robots.get(id) ?? []);
    drawGroups(group, all);
    const chosen = group.value === "all" ? all : all.filter((robot) => robot.groups?.includes(group.value));
    for (const { name, number, element } of tiles) {
      number.textContent = chosen.filter(views[name]).length.toLocaleString("en");
      element.ariaPressed = String(name === view);
    }
    const stopped = chosen.filter((robot) => robot.state === "stopped").map((robot) => robot.name);
    if (context.operates) refresh(actions, [group.value, stopped], () => groupActions(group.value, stopped));

    const terms = search.value.toLowerCase().split(/\s+/);
    const found = chosen.filter((robot) => views[view](robot) && terms.every((term) => robot.text.includes(term)));
    const page = found.slice(0, limit);
    rows = new Map(page.map((robot) => [robot.id, drawRow(rows.get(robot.id), robot, context)]));
    arrange(body, [...rows.values()]);
    const more = () => {
      limit += pageRows;
      draw();
    };
    refresh(foot, [page.length, found.length], () => [
      found.length === 0 && "No robot matches.",
      found.length > page.length && `Showing ${page.length} of ${count(found.length, "robot")}`,
      found.length > page.length && button("", more, "Show more"),
    ]);
  }

  follow("/feed", context.signal, {
    /** @param {{robots: Summary[], gone?: string[]}} event */
    message(event, first) {
      if (first) robots.clear();
      for (const id of event.gone ?? []) robots.delete(id);
      const reorder = event.robots.some((robot) => robots.get(robot.id)?.online !== robot.online);
      for (const robot of event.robots) {
        const { name, id, model, version, state, groups = [] } = robot;
        const text = [title(robot), name, id, model, version, state, ...groups].join("\n").toLowerCase();
        robots.set(id, { ...robot, title: title(robot), text });
      }
      if (reorder) {
        sorted = [...robots.values()]
          .sort((a, b) => Number(b.online) - Number(a.online) || collator.compare(a.title, b.title))
          .map((robot) => robot.id);
      }
      lost.hidden = true;
      draw();
    },
    down() {
      lost.hidden = false;
    },
  });
  every(30_000, context.signal, () => robots.size > 0 && draw()); // "last seen" ages
}

/**
 * Moves only the children that are out of place, so that the others keep their focus.
 * @param {HTMLElement} parent
 * @param {HTMLElement[]} children
 */
function arrange(parent, children) {
  const wanted = new Set(/** @type {Element[]} */ (children));
  for (const child of [...parent.children]) if (!wanted.has(child)) child.remove();
  children.forEach((child, i) => {
    if (parent.children[i] !== child) parent.insertBefore(child, parent.children[i] ?? null);
  });
}

/**
 * @param {HTMLSelectElement} select
 * @param {Summary[]} robots
 */
function drawGroups(select, robots) {
  const groups = [...new Set(robots.flatMap((robot) => robot.groups ?? []))].sort(collator.compare);
  refresh(select, groups, () => [
    h("option", { value: "all" }, "All groups"),
    ...groups.map((name) => h("option", { value: name, selected: name === select.value }, sentence(name))),
  ]);
  select.hidden = groups.length === 0;
}

/**
 * @param {HTMLTableRowElement | undefined} existing
 * @param {Summary} robot
 * @param {Context} context
 */
function drawRow(existing, robot, context) {
  const row = existing ?? h("tr", {}, ...Array.from({ length: 7 }, () => h("td")));
  const [name, state, health, version, trip, seen, find] = row.cells;
  row.dataset.state = robot.state;
  const kind = robot.plain ? "Plain client" : robot.model;
  refresh(name, [kind, robot.groups], () => [
    h(
      "a",
      { href: `#/robots/${robot.id}` },
      h("span", "face"),
      h("span", {}, h("strong", {}, title(robot)), h("small", {}, [kind ?? [], robot.groups ?? []].flat().join(" · "))),
    ),
  ]);
  refresh(state, robot.state, () => [statePill(robot)]);
  refresh(health, [robot.health, robot.problem], () => [
    h(
      "span",
      { class: `health ${robot.health}`, title: robot.problem ?? false },
      robot.health !== "unknown" && icon(robot.health === "ok" ? "check" : "warning"),
      h("span", {}, sentence(robot.problem ?? healthWords[robot.health])),
    ),
  ]);
  version.textContent = robot.version ?? "–";
  trip.textContent = robot.roundTripMs ? duration(robot.roundTripMs) : "–";
  seen.textContent = robot.online ? "now" : ago(robot.lastSeen);
  const movable = context.operates && robot.online && robot.health !== "fault";
  refresh(find, movable, () => {
    const wiggle = () => order(robot.id, "commands", { action: "dance", params: { dance_name: "wiggle" } });
    const element = button("quiet", wiggle, icon("wiggle"), h("span", {}, "Wiggle"));
    element.ariaLabel = `Wiggle ${title(robot)}`;
    return [movable && element];
  });
  return row;
}

/**
 * @param {string} group
 * @param {string[]} stopped The names of its robots that are stopped.
 */
function groupActions(group, stopped) {
  /**
   * @param {string} kind
   * @param {string} done
   * @param {unknown} [body]
   */
  async function tell(kind, done, body) {
    /** @type {Outcome[]} */
    const all = await call("POST", `/groups/${encodeURIComponent(group)}/${kind}`, body);
    const concerned = new Set(stopped);
    const outcomes = all.filter(({ robot }) => kind !== "clear-stop" || concerned.has(robot));
    const failed = outcomes.filter((outcome) => outcome.status !== "success");
    const succeeded = count(outcomes.length - failed.length, "robot");
    if (failed.length === 0) return toast(`${succeeded} ${done}.`);
    const lines = failed.slice(0, pageRows).map((o) => h("li", {}, h("strong", {}, o.robot), ` ${o.message}`));
    ask({ title: `${succeeded} ${done}, and ${failed.length} did not` }, h("ul", "failures", ...lines));
  }
  async function announce() {
    const text = h("input", { required: true, maxlength: 2000, placeholder: "The museum closes in ten minutes." });
    const title = `Announce to ${group === "all" ? "all robots" : group}`;
    if (await ask({ title, verb: "Announce" }, field("What to say", text))) {
      await tell("say", "got the announcement", { text: text.value });
    }
  }
  return [
    button("", announce, icon("megaphone"), "Announce"),
    button("", () => tell("commands", "went to sleep", { action: "sleep" }), icon("moon"), "Sleep"),
    stopped.length > 0 && button("", () => tell("clear-stop", "can move again"), "Clear stops"),
    button("danger", () => tell("stop", "stopped"), icon("stop"), `Stop ${group}`),
  ];
}

/** @param {Context} context */
function emptyState(context) {
  const { account, relay } = context.session;
  const address = relay.robotUrl?.replace(/\/\/(0\.0\.0\.0|\[::\])?:/, `//${location.hostname}:`);
  const command = `${relay.robotsNeedToken ? "REACHY_TOKEN=… " : ""}reachy-edge run --relay ${address}`;
  /** @param {(Node | string)[]} words */
  const say = (...words) => h("p", "muted", ...words);
  const here = /\/\/(127\.|localhost|\[::1\])/.test(address ?? "");
  const where = here ? "the relay’s computer" : "the robot";
  const advice =
    account.robots || !address
      ? [say("None of the robots that this account reaches has connected.")]
      : [
          say(
            canEnrol(context) ? "Add one here, or with " : "An admin adds one here, or with ",
            h("code", {}, "reachy-relay robots add kitchen"),
            ". That gives a code for ",
            h("code", {}, "reachy-edge join"),
            " on the robot.",
          ),
          addRobotButton(context, "primary"),
          ...(relay.enrolledOnly ? [] : [say(`Or run this on ${where}, with no code:`), h("pre", {}, command)]),
          say("No robot at hand? Add ", h("code", {}, "--backend sim"), " for a simulated one."),
          here && say("For a robot elsewhere, open the relay to it with ", h("code", {}, "reachy-relay setup"), "."),
        ];
  return h("div", { class: "card empty", hidden: true }, portrait(), h("h2", {}, "No robots yet"), ...advice);
}
