// The progress of the latest rollout.

/** @import {Context} from "./types.js" */
import { call } from "./api.js";
import { button, card, h, refresh, sentence } from "./dom.js";

/**
 * @typedef {{name: string, stage: string, percent?: number, problem?: string}} Line
 * @typedef {{id: string, version: string, state: string, active: boolean, counts: Record<string, number>, robots: Line[]}} Rollout
 */

const maxLines = 8;
const settled = ["updated", "current", "skipped", "failed"];
/** @type {Record<string, string>} */
const stageWords = { waiting: "waiting for a quiet moment", trial: "on trial", current: "up to date already" };

/**
 * Returns a place that is empty unless there is a rollout that the user has not dismissed.
 * @param {Context} context
 */
export function rolloutPanel({ session, signal }) {
  const place = h("div", { class: "rollout", hidden: true });
  const body = h("div");
  /** @param {Rollout} rollout */
  const show = (rollout) => {
    const dismiss = () => {
      localStorage.setItem("dismissedRollout", rollout.id);
      place.hidden = true;
    };
    const cancel = async () => show(await call("DELETE", "/rollout"));
    place.hidden = localStorage.getItem("dismissedRollout") === rollout.id;
    const cancellable = rollout.state === "running" && session.account.role === "admin";
    const heading = `Rollout of ${rollout.version}: ${rollout.state}`;
    refresh(place, [rollout.id, rollout.state, rollout.active], () => [
      card(
        heading,
        [cancellable && button("quiet", cancel, "Cancel"), !rollout.active && button("quiet", dismiss, "Dismiss")],
        body,
      ),
    ]);
    refresh(body, rollout, () => progress(rollout));
  };
  const poll = async () => {
    /** @type {Rollout | undefined} */
    const rollout = await call("GET", "/rollout", undefined, signal).catch((error) => {
      if (error.cause === 404) place.hidden = true; // any other failure leaves what was last known
    });
    if (rollout) show(rollout);
    setTimeout(() => signal.aborted || poll(), rollout?.active ? 1000 : 5000);
  };
  if (!session.account.robots) poll(); // others may not see rollouts
  return place;
}

/** @param {Rollout} rollout */
function progress({ counts, robots }) {
  const stages = Object.entries(counts).filter(([, number]) => number > 0);
  const sum = (/** @type {typeof stages} */ some) => some.reduce((total, [, number]) => total + number, 0);
  const value = sum(stages.filter(([stage]) => settled.includes(stage)));
  const notable = robots.filter(({ stage }) => !["pending", "updated", "current"].includes(stage));
  return [
    h("progress", { value, max: sum(stages), "aria-label": "Robots that are done" }),
    h("p", "muted", stages.map(([stage, number]) => `${number} ${stageWords[stage] ?? stage}`).join(" · ")),
    ...notable.slice(0, maxLines).map(({ name, stage, percent = 0, problem }) => {
      const step = stage === "downloading" ? `downloading, ${percent}%` : (stageWords[stage] ?? stage);
      return h("p", stage, h("strong", {}, name), ` ${sentence(step)}`, problem && `: ${problem}`);
    }),
  ];
}
