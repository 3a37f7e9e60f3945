// Editing a persona, and talking to it before it is saved.

/** @import {Persona} from "./types.js" */
import { call } from "./api.js";
import { ask, button, card, field, fill, form, h, sentence, toast } from "./dom.js";
import { control, sections } from "./keys.js";
import { label } from "./words.js";

const origins = {
  "built-in": "Built in. Saving makes your own version.",
  file: "From the file. Saving makes a version that takes its place.",
  console: "Saved in the console.",
};

/**
 * @param {HTMLElement} content
 * @param {Persona[]} personas
 * @param {string} chosen Any name that is unknown starts a new one.
 * @param {() => Promise<{personas: Persona[]}>} changed
 */
export function personaEditor(content, personas, chosen, changed) {
  const persona = personas.find(({ name }) => name === chosen);
  const name = h("input", {
    value: persona?.name ?? "",
    required: true,
    pattern: String.raw`[A-Za-z0-9][\w\-]{0,31}`,
    title: "Up to 32 letters, digits, - and _",
    autocapitalize: "none",
  });
  const parts = ["prompt", "notes", "voice", "model", "tools"].map((part) => {
    const key = sections.Character[part];
    const shape = { ...key, lines: key.lines && key.lines * 2, example: key.example ?? (key.lines ? "" : "*") };
    return { part, key, input: control(shape, persona?.values[part]) };
  });
  // What is untouched stays as it was, since an empty list of tools is not the same as no list.
  const typed = parts.map(({ input }) => input.value);
  const values = () =>
    Object.fromEntries(
      parts.map(({ part, input }, i) => [
        part,
        input.value === typed[i] ? (persona?.values[part] ?? null) : input.value.trim() || null,
      ]),
    );

  /** @param {string} next */
  async function show(next) {
    if (next === chosen) personaEditor(content, (await changed()).personas, chosen, changed);
    else location.hash = `#/settings/personas/${next}`;
  }
  async function save() {
    const saved = name.value.toLowerCase();
    const replaces = saved !== chosen && personas.some((other) => other.name === saved);
    if (replaces && !(await ask({ title: `Replace the persona ${saved}?`, verb: "Replace", danger: true }))) return;
    await call("PUT", `/personas/${saved}`, values());
    toast("Saved. Robots that have this persona use it from their next turn.");
    await show(saved);
  }
  async function remove() {
    const note = h("p", "muted", "If the file or the relay has one of this name, that comes back.");
    if (!(await ask({ title: `Delete ${chosen}?`, verb: "Delete", danger: true }, note))) return;
    await call("DELETE", `/personas/${chosen}`);
    await show(chosen);
  }

  const editor = form(
    "stack",
    save,
    field("Name", name),
    ...parts.map(({ key, input }) =>
      h("div", "setting", field(key.label, input), key.hint && h("small", {}, key.hint)),
    ),
    h("div", "actions", persona?.in === "console" && button("", remove, "Delete"), h("button", "primary", "Save")),
  );
  const about = h("p", "muted", persona ? origins[persona.in] : "Choose it for a robot or a group once it is saved.");
  fill(
    content,
    h("div", {}, h("h1", {}, persona ? `Persona: ${persona.name}` : "New persona"), about),
    h("div", "persona", card("Character", [], editor), trial(values)),
  );
}

/** @param {() => object} values */
function trial(values) {
  const lines = h("ol", { class: "trial", "aria-live": "polite" });
  const input = h("input", { "aria-label": "Say something", placeholder: "Say something", required: true });
  const send = h("button", "primary", "Try");
  let triedWith = "";

  async function say() {
    const [text, persona] = [input.value, values()];
    const follows = triedWith === JSON.stringify(persona); // an edit starts afresh, or old replies would set the tone
    if (!follows) fill(lines);
    const reply = h("li", "reply", "…");
    lines.append(h("li", "said", text), reply);
    [input.value, send.disabled] = ["", true];
    try {
      /** @type {{text: string, emotions?: string[], tools?: string[]}} */
      const { text: said, emotions = [], tools = [] } = await call("POST", "/trial", { persona, text, follows });
      const tags = [...emotions, ...tools].map((tag) => h("span", "tag", label(tag.replace("reachy_", ""))));
      fill(reply, said, h("div", "chips", ...tags));
      triedWith = JSON.stringify(persona);
    } catch (error) {
      fill(reply, h("span", "problem", sentence(/** @type {Error} */ (error).message)));
    }
    send.disabled = false;
    reply.scrollIntoView({ block: "nearest" });
  }

  const note = h("p", "muted", "Talk to what is typed here, saved or not. No robot moves or speaks.");
  return card("Try it", [], h("div", "stack", note, lines, form("inline", say, input, send)));
}
