// The settings of all robots, a group or one robot, with where each value comes from.

/** @import {Context, Explanation, Persona, Source, Summary} from "./types.js" */
import { call } from "./api.js";
import { ask, attempt, button, card, field, fill, form, h, icon, sentence, toast } from "./dom.js";
import { control, hiddenSecret, sections } from "./keys.js";
import { personaEditor } from "./persona.js";
import { count, title } from "./words.js";

/** @typedef {{scopes: {scope: string, console?: string[], robots: number}[], problems?: string[]}} Overview */

/** @param {string} scope */
const whom = (scope) => (scope === "@all" ? "all robots" : scope.replace(/^@/, "the group "));

/** @param {Source} source */
function origin({ in: where, scope, persona }) {
  if (!scope) return where === "channel" ? "From the relay’s own settings" : "Built in";
  const place = `for ${whom(scope)}${where === "file" ? ", in the file" : ""}`;
  return persona ? `From the persona ${persona}, chosen ${place}` : `Set ${place}`;
}

/**
 * @param {HTMLElement} main
 * @param {Context} context
 * @param {string} kind One of groups, robots and personas.
 * @param {string} name As in a URL.
 */
export function settingsPage(main, context, kind = "groups", name = "all") {
  document.title = "Settings · Reachy Link";
  const [menu, problems] = [h("nav", { class: "menu", "aria-label": "Settings" }), h("div", "stack problems")];
  const content = h("div", "stack");
  fill(main, problems, h("div", "with-menu", menu, content));

  async function load() {
    /** @type {[Overview, Summary[], Persona[]]} */
    const [overview, robots, personas] = await Promise.all([
      context.session.account.robots ? { scopes: [] } : call("GET", "/settings"),
      call("GET", "/robots"),
      call("GET", "/personas"),
    ]);
    fill(menu, ...links(overview, robots, personas, `${kind}/${name}`));
    fill(problems, ...warnings(overview, load));
    return { robots, personas };
  }

  attempt(async () => {
    const { robots, personas } = await load();
    if (kind === "personas") return personaEditor(content, personas, name, load);
    const robot = kind === "robots" && robots.find(({ id }) => id === name);
    const heading = robot ? title(robot) : sentence(whom(`@${decodeURIComponent(name)}`));
    await editor(content, heading, `/${robot ? "robots" : "groups"}/${name}`, personas, load);
  });
}

/**
 * @param {Overview} overview
 * @param {Summary[]} robots
 * @param {Persona[]} personas
 * @param {string} current
 */
function links({ scopes }, robots, personas, current) {
  const link = (/** @type {string} */ kind, /** @type {string} */ name, text = name) => {
    const path = `${kind}/${encodeURIComponent(name)}`;
    return h("a", { href: `#/settings/${path}`, "aria-current": path === current && "page" }, text);
  };
  const set = new Set(scopes.map(({ scope }) => scope));
  const named = [...set].filter((scope) => scope.startsWith("@") && scope !== "@all").map((scope) => scope.slice(1));
  const groups = [...new Set([...named, ...robots.flatMap(({ groups = [] }) => groups)])].sort();
  // In a large fleet the others are reached from their own pages.
  const listed = robots.filter(
    ({ id, name }) => robots.length <= 24 || set.has(name.toLowerCase()) || current === `robots/${id}`,
  );
  return [
    link("groups", "all", "All robots"),
    groups.length > 0 && h("small", {}, "Groups"),
    ...groups.map((group) => link("groups", group)),
    listed.length > 0 && h("small", {}, "Robots"),
    ...listed.map((robot) => link("robots", robot.id, title(robot))),
    h("small", {}, "Personas"),
    ...personas.map(({ name }) => link("personas", name)),
    link("personas", "+", "New persona…"),
  ];
}

/**
 * @param {Overview} overview
 * @param {() => unknown} changed
 */
function warnings({ scopes, problems = [] }, changed) {
  const banner = (/** @type {string} */ text) => h("div", "banner", icon("warning"), h("p", {}, text));
  const unused = scopes.filter(({ scope, robots }) => robots === 0 && scope !== "@all");
  return [
    ...problems.map(banner),
    ...unused.slice(0, 5).map(({ scope, console }) => {
      const element = banner(`The settings for ${whom(scope)} reach no robot yet.`);
      async function remove() {
        if (!(await ask({ title: `Remove the settings for ${whom(scope)}?`, verb: "Remove", danger: true }))) return;
        await call("DELETE", `/settings/${encodeURIComponent(scope)}`);
        await changed();
      }
      if (console) element.append(button("small", remove, "Remove them"));
      return element;
    }),
  ];
}

/**
 * @param {HTMLElement} content
 * @param {string} heading
 * @param {string} path
 * @param {Persona[]} personas
 * @param {() => unknown} changed
 */
async function editor(content, heading, path, personas, changed) {
  /** @type {Record<string, string | null>} */
  let edits = {};
  const [pending, problem] = [h("span"), h("p", { class: "problem", role: "alert" })];
  const bar = h("div", "savebar", problem, pending, button("", load, "Discard"), h("button", "primary", "Save"));
  const personaChoices = Object.fromEntries([["", "None"], ...personas.map(({ name }) => [name, name])]);

  function tally() {
    const n = Object.keys(edits).length;
    bar.hidden = n === 0;
    fill(pending, count(n, "change"));
    fill(problem);
  }

  async function load() {
    draw(await call("GET", `${path}/settings`));
  }

  async function save() {
    try {
      draw(await call("PATCH", `${path}/settings`, edits));
    } catch (error) {
      return fill(problem, /** @type {Error} */ (error).message.replace("invalid request: ", ""));
    }
    toast("Saved, and in effect.");
    await changed();
  }

  async function testAlert() {
    await call("POST", `${path}/test-alert`);
    toast("The webhook took the message.");
  }

  /** @param {Explanation} explanation */
  function draw({ settings, own = [] }) {
    edits = {};
    tally();
    const rows = new Map(settings.map((row) => [row.key, row]));
    const cards = Object.entries(sections).map(([section, keys]) => {
      const fields = Object.entries(keys).map(([name, key]) => {
        const { value, from, caveat } = /** @type {Explanation["settings"][0]} */ (rows.get(name));
        const input = control(name === "persona" ? { ...key, choices: personaChoices } : key, value);
        const [was, source] = [input.value, h("small", own.includes(name) ? "source own" : "source")];
        input.name = name;
        input.addEventListener(
          "focus",
          () => was === hiddenSecret && input instanceof HTMLInputElement && input.select(),
        );
        input.addEventListener("input", () => {
          if (input.value === was) delete edits[name];
          else edits[name] = input.value;
          tally();
        });
        function inherit() {
          edits[name] = null;
          input.disabled = true;
          fill(source, "Will be inherited");
          tally();
        }
        if (own.includes(name)) fill(source, "Set here", button("link", inherit, "Inherit"));
        else fill(source, origin(from));
        const hint = key.hint && h("small", {}, key.hint);
        return h(
          "div",
          key.lines ? "setting wide" : "setting",
          field(key.label, input),
          source,
          hint,
          caveat && h("small", "caveat", caveat),
        );
      });
      const tools =
        section === "Alerts" && rows.get("webhook")?.value ? [button("small", testAlert, "Send a test")] : [];
      return card(section, tools, h("div", "settings", ...fields));
    });
    const order = h("p", "muted", "A robot’s own value wins over its groups’, and theirs over that for all robots.");
    fill(content, h("div", {}, h("h1", {}, heading), order), form("stack", save, ...cards, bar));
  }

  await load();
}
