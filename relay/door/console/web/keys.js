// How each setting is shown and edited.

import { h } from "./dom.js";

/**
 * @typedef {object} Key
 * @property {string} label
 * @property {string} [hint]
 * @property {Record<string, string>} [choices] The words for each value.
 * @property {number} [lines]
 * @property {string} [example]
 */

/** @type {Record<string, Record<string, Key>>} */
export const sections = {
  Character: {
    persona: { label: "Persona", hint: "Brings the five values below, unless they are set here." },
    prompt: { label: "Prompt", hint: "Who it is. The rules for speech and emotions are added.", lines: 5 },
    notes: { label: "Notes", hint: "Facts that it can rely on, such as an exhibit’s.", lines: 4 },
    voice: { label: "Voice", hint: "A voice of the speech engine.", example: "The engine’s own" },
    model: { label: "Model", example: "The runtime’s own" },
    tools: { label: "Tools", hint: "What the model may call, with commas between. * is all of the channel’s." },
  },
  Visitors: {
    listen: {
      label: "Listens",
      choices: { open: "Always", wakeWord: "After its wake word", face: "While it sees a face", tap: "After a tap" },
    },
    wakeWord: { label: "Wake word", example: "The usual one" },
    followUpMs: { label: "Follow-up, in ms", hint: "How long after a reply it needs no new wake word or tap." },
    bargeIn: { label: "Can be interrupted" },
    sensitivity: { label: "Sensitivity", choices: { low: "Low, for a noisy room", normal: "Normal", high: "High" } },
    followFaces: { label: "Follows faces" },
    greeting: { label: "Greeting", hint: "Said to a face that arrives.", example: "None" },
    forgetVisitors: { label: "Forgets visitors", hint: "Clears the conversation when its visitor leaves." },
    leaveAfterMs: { label: "A visit ends after, in ms", hint: "With no face and no talk." },
  },
  Rules: {
    timeZone: { label: "Time zone", hint: "For the hours and the budget, as in Europe/Paris." },
    quietHours: { label: "Quiet hours", hint: "When it sleeps, as in 18:00-9:00; mon 0:00-24:00.", example: "None" },
    maxVolume: { label: "Highest volume, in %" },
    gentle: { label: "Gentle motion" },
    actions: { label: "Allowed actions", hint: "For everyone, as in move_head, dance. * is all." },
    dailyTurns: { label: "Turns a day", hint: "For each robot. 0 is no limit." },
    budgetLine: { label: "When they are spent, it says", lines: 2 },
    remindersAndTasks: { label: "Takes reminders and tasks" },
    transcripts: { label: "Keeps transcripts and pictures", hint: "The model’s service may still keep its own." },
  },
  Alerts: {
    webhook: { label: "Webhook", hint: "Its address is a secret, and is never shown again.", example: "None" },
    openingHours: {
      label: "Opening hours",
      hint: "When being offline is a trouble, as in tue-sun 10:00-18:00.",
      example: "Always",
    },
  },
};

export const hiddenSecret = "[hidden]";

/**
 * Makes the control for a value. The relay reads numbers, switches and lists from its text.
 * @param {Key} key
 * @param {unknown} value
 * @returns {HTMLInputElement | HTMLSelectElement | HTMLTextAreaElement}
 */
export function control({ choices, lines, example = "" }, value) {
  const options = typeof value === "boolean" ? { true: "Yes", false: "No" } : choices;
  const text = Array.isArray(value) ? value.join(", ") : String(value ?? "");
  if (options) {
    const option = (/** @type {[string, string]} */ [value, words]) =>
      h("option", { value, selected: value === text }, words);
    return h("select", {}, ...Object.entries(options).map(option));
  }
  if (lines) return h("textarea", { rows: lines, placeholder: example }, text);
  const type = typeof value === "number" ? "number" : "text";
  return h("input", { type, value: text, placeholder: example, autocomplete: "off", spellcheck: "false" });
}
