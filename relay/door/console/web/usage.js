// What needs a person, and how much each robot is used.

/** @import {Context} from "./types.js" */
import { call, every } from "./api.js";
import { attempt, card, fill, h, icon, refresh, sentence, table } from "./dom.js";
import { count, moment } from "./words.js";

/**
 * @typedef {{turns?: number, refused?: number, visitors?: number}} Counts
 * @typedef {{robot: string, id: string, today: string, dailyTurns?: number, days: Record<string, Counts>}} Usage
 * @typedef {{robot: string, id: string, kind: string, detail?: string, since: string, ended?: string}} Incident
 */

const [days, maxRows] = [7, 200];
const weekday = new Intl.DateTimeFormat(undefined, { weekday: "short", day: "numeric", timeZone: "UTC" });

/** @param {{robot: string, id: string}} robot */
const robotLink = ({ robot, id }) => h("a", { href: `#/robots/${id}` }, h("strong", {}, robot));

/**
 * @param {HTMLElement} main
 * @param {Context} context
 */
export function usagePage(main, { signal }) {
  document.title = "Usage · Reachy Link";
  const [alerts, usage] = [h("div", "stack scrolls"), h("div", "usage scrolls")];
  fill(main, h("h1", {}, "Usage and alerts"), card("Alerts", [], alerts), card("Turns by the day", [], usage));
  every(15_000, signal, () =>
    attempt(async () => {
      /** @type {[{incidents: Incident[], failure?: string}, Usage[]]} */
      const [told, robots] = await Promise.all([call("GET", "/alerts"), call("GET", `/usage?limit=${days}`)]);
      refresh(alerts, told, () => [
        told.failure &&
          h("div", "banner grave", icon("warning"), h("p", {}, `Alerts cannot be sent to ${told.failure}.`)),
        incidentTable(told.incidents),
      ]);
      refresh(usage, robots, () => usageTable(robots));
    }),
  );
}

/** @param {Incident[]} incidents */
function incidentTable(incidents) {
  if (incidents.length === 0) {
    return h("p", "muted", "None in the last day. A robot raises them once its settings have a webhook.");
  }
  const rows = incidents
    .toSorted((a, b) => Number(Boolean(a.ended)) - Number(Boolean(b.ended)))
    .slice(0, maxRows)
    .map((incident) => {
      const { kind, detail, since, ended } = incident;
      const pill = h("span", { class: "pill", "data-state": ended ? "idle" : "stopped" }, ended ? "Over" : "Open");
      const what = [sentence(kind === "budget" ? "out of budget" : kind), detail && h("small", {}, detail)];
      return h(
        "tr",
        {},
        h("td", {}, robotLink(incident)),
        h("td", {}, ...what),
        h("td", {}, moment(since)),
        h("td", {}, pill),
      );
    });
  return table(["Robot", "Trouble", "Since", "State"], h("tbody", {}, ...rows));
}

/** @param {Usage[]} robots */
function usageTable(robots) {
  if (robots.length === 0) return [h("p", "muted", "No robot has connected yet.")];
  const last = robots.reduce((latest, { today }) => Math.max(latest, Date.parse(today)), 0);
  const dates = Array.from({ length: days }, (_, i) => new Date(last - i * 86_400_000));
  const rows = robots.slice(0, maxRows).map((robot) => {
    const cells = dates.map((date) => {
      const day = date.toISOString().slice(0, 10);
      const { turns = 0, refused, visitors } = robot.days[day] ?? {};
      const limit = day === robot.today && robot.dailyTurns;
      return h(
        "td",
        turns ? {} : "muted",
        limit ? `${turns} of ${limit}` : String(turns),
        visitors ? h("small", {}, count(visitors, "visitor")) : null,
        refused ? h("small", "caveat", `${refused} refused`) : null,
      );
    });
    return h("tr", {}, h("td", {}, robotLink(robot)), ...cells);
  });
  return [
    table(["Robot", ...dates.map((date) => weekday.format(date))], h("tbody", {}, ...rows)),
    robots.length > maxRows &&
      h("p", "foot", `These are the first ${maxRows}. reachy-relay robots usage lists them all.`),
  ];
}
