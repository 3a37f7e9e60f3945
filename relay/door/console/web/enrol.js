// Giving a robot a credential of its own, and taking it away.

/** @import {Context, Summary} from "./types.js" */
import { call } from "./api.js";
import { ask, button, field, h } from "./dom.js";
import { moment, names } from "./words.js";

/** @param {Context} context */
export const canEnrol = ({ session }) => session.account.role === "admin" && Boolean(session.relay.robotUrl);

/**
 * @param {Context} context
 * @param {string} classes
 */
export const addRobotButton = (context, classes) => canEnrol(context) && button(classes, addRobot, "Add a robot");

/** @param {string} value */
function command(value) {
  const input = h("input", { value, readonly: true });
  input.addEventListener("focus", () => input.select());
  return input;
}

async function addRobot() {
  const name = h("input", {
    required: true,
    pattern: String.raw`\s*[A-Za-z0-9][\w\-]{0,31}\s*`,
    title: "Up to 32 letters, digits, - and _",
    placeholder: "kitchen",
    autocomplete: "off",
    autocapitalize: "none",
  });
  const groups = h("input", { placeholder: "ground floor, classroom 2" });
  const fields = [field("Name", name), field("Groups, with commas between", groups)];
  if (!(await ask({ title: "Add a robot", verb: "Add" }, ...fields))) return;
  /** @type {{name: string, code: string, expires: string, install?: string, caution?: string}} */
  const invitation = await call("POST", "/robots", { name: name.value, groups: names(groups.value) });
  ask(
    { title: `For ${invitation.name}, shown only now` },
    field("Run this on the robot, then start or restart reachy-edge", command(`reachy-edge join ${invitation.code}`)),
    invitation.install &&
      field("Or, on a robot that has no reachy-edge yet, install it and join", command(invitation.install)),
    h("p", "muted", `It works once, until ${moment(invitation.expires)}. For a new code, add the same name again.`),
    invitation.caution && h("p", "muted", invitation.caution),
  );
}

/** @param {Summary} robot */
export async function revokeRobot({ id, name }) {
  const warning = h("p", "muted", "It is cut off at once, and needs a new code to come back. Its transcript stays.");
  if (await ask({ title: `Revoke ${name}?`, verb: "Revoke", danger: true }, warning)) {
    await call("DELETE", `/robots/${id}/credential`);
  }
}
