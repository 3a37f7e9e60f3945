// Signs in, and shows the page that the address names.

/** @import {Context, Session} from "./types.js" */
import { accessPage } from "./access.js";
import { access, call } from "./api.js";
import { button, field, fill, form, h, sentence } from "./dom.js";
import { fleetPage } from "./fleet.js";
import { robotPage } from "./robot.js";

/** @type {Session | undefined} */
let session;
let leaving = new AbortController();

const logo = () => h("img", { src: import.meta.resolve("./icon.svg"), alt: "", width: 28, height: 28 });

function leave() {
  leaving.abort();
  leaving = new AbortController();
}

/** @param {string} [problem] */
function showSignIn(problem = "") {
  leave();
  session = undefined;
  const secret = h("input", {
    type: "password",
    required: true,
    autocomplete: "current-password",
    placeholder: "rlt_…",
  });
  const alert = h("p", { class: "problem", role: "alert" }, sentence(problem));
  const submit = () =>
    signIn(secret.value).catch((error) => {
      alert.textContent = sentence(error.message);
    });
  const body = form(
    "card stack",
    submit,
    logo(),
    h("h1", {}, "Sign in to Reachy Link"),
    field("Your token", secret),
    alert,
    h("button", "primary", "Sign in"),
    h("p", "muted", "No token? On the relay’s computer, this prints a link that signs you in:"),
    h("pre", {}, "reachy-relay operators link"),
  );
  document.title = "Sign in · Reachy Link";
  fill(document.body, h("main", "signin", body));
  secret.focus();
}

/** @param {string} secret */
async function signIn(secret) {
  session = await call("POST", "/session", { secret });
  showPage();
}

async function signOut() {
  await call("DELETE", "/session");
  showSignIn();
}

function showPage() {
  if (!session) return;
  leave();
  const { name, role } = session.account;
  /** @type {Context} */
  const context = { session, signal: leaving.signal, operates: role !== "viewer", administers: role === "admin" };
  const [, section, first, second] = location.hash.split("/");
  const sections = ["usage", ...(context.administers ? ["settings", "access"] : [])];
  const current = sections.includes(section) ? section : "";
  /** @param {string} name */
  const link = (name) =>
    h("a", { href: `#/${name}`, "aria-current": name === current && "page" }, sentence(name || "fleet"));
  const header = h(
    "header",
    "top",
    h("a", { class: "brand", href: "#/", "aria-label": "Reachy Link" }, logo(), h("span", {}, "Reachy Link")),
    h("nav", {}, link(""), ...sections.map(link)),
    h("span", "who", name, name !== role && h("span", "tag", role)),
    button("quiet", signOut, "Sign out"),
  );
  const main = h("main", { tabindex: -1 });
  fill(document.body, header, main);
  // The rarer pages are fetched when they are opened, so that a robot's picture need not wait for them.
  const stays = () => !context.signal.aborted;
  if (current === "access") accessPage(main, context);
  else if (current === "settings")
    void import("./settings.js").then((page) => stays() && page.settingsPage(main, context, first, second));
  else if (current === "usage") void import("./usage.js").then((page) => stays() && page.usagePage(main, context));
  else if (section === "robots" && first) robotPage(main, context, first);
  else fleetPage(main, context);
  main.focus({ preventScroll: true });
  scrollTo(0, 0);
}

async function start() {
  const link = new URLSearchParams(location.hash.slice(1));
  const [secret, robot] = [link.get("signin"), link.get("robot")];
  let problem = "";
  if (secret) {
    history.replaceState(null, "", robot ? `#/robots/${encodeURIComponent(robot)}` : "#/");
    try {
      return await signIn(secret);
    } catch (error) {
      problem = /** @type {Error} */ (error).message; // this browser may be the one that used it
    }
  }
  try {
    session ??= await call("GET", "/session");
    showPage();
  } catch (error) {
    const { cause, message } = /** @type {Error} */ (error);
    showSignIn(cause === 401 ? problem : message);
  }
}

access.addEventListener("signedout", () => session && showSignIn("your session has ended"));
addEventListener("hashchange", start);
start();
