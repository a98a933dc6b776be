// Picks the view from the address, and keeps the verdict fresh. A view is a function from its arguments to
// {node, update(status)?, shown()?, close()?}, or to a promise of that. What fails is tried again at the next poll.
import { crashView, crashesView } from "./crashes.js";
import { formatView } from "./format.js";
import { inputView, inputsView } from "./inputs.js";
import { overview } from "./overview.js";
import { element, get, moment, request } from "./parts.js";

const POLL_MS = 3000;
const VIEWS = new Map([
  ["overview", { open: overview, tab: "#overview" }],
  ["crashes", { open: crashesView, tab: "#crashes" }],
  ["crash", { open: crashView, tab: "#crashes" }],
  ["inputs", { open: inputsView, tab: "#inputs" }],
  ["input", { open: inputView, tab: "#inputs" }],
  ["format", { open: formatView, tab: "#format" }],
]);

let view = null;
let status = null;
let answeredAt = null;
let navigations = 0;

async function navigate() {
  const navigation = ++navigations;
  const [name, query] = location.hash.slice(1).split("?");
  const { open, tab } = VIEWS.get(name) ?? VIEWS.get("overview");
  let opened;
  try {
    opened = await open(new URLSearchParams(query));
  } catch (error) {
    opened = { node: element("p.empty", error.message), retriesAfter: navigation };
  }
  if (navigation !== navigations) return opened.close?.();
  view?.close?.();
  view = opened;
  for (const anchor of document.querySelectorAll("nav a")) anchor.ariaCurrent = anchor.hash === tab ? "page" : null;
  document.querySelector("main").replaceChildren(view.node);
  if (view.shown) view.shown();
  else if (!view.retriesAfter) scrollTo(0, 0);
  if (status) await view.update?.(status);
}

function troubleText(error) {
  const age = answeredAt ? ` What is shown here is from ${moment(answeredAt)}.` : "";
  if (error.status === 401) return `The coordinator no longer takes this browser's token.${age}`;
  if (error.status !== 0) return error.message + age;
  return `${error.message}${age} If the campaign was stopped, start it again; otherwise check the network or the tunnel, ` +
    "and run “shiftwork status” on the coordinator's machine. This page goes on by itself.";
}

function showTrouble(error) {
  const line = document.getElementById("trouble");
  const text = error ? troubleText(error) : "";
  if (line.textContent !== text) line.textContent = text; // or a screen reader would say it at each poll
  line.hidden = !error;
  document.getElementById("token").hidden = error?.status !== 401;
}

async function giveToken(event) {
  event.preventDefault();
  const [field, verdict] = event.target.querySelectorAll("input, span");
  try {
    await request("./", { token: field.value }); // the answer brings a cookie
    field.value = verdict.textContent = "";
    await refresh();
  } catch (error) {
    verdict.textContent = error.status === 401 ? "That is not the token." : error.message;
  }
}

function showHealth(health) {
  const shown = document.getElementById("health");
  if (shown.textContent !== health) shown.textContent = health;
  shown.className = `badge ${health === "ok" ? "good" : "bad"}`;
  document.title = `${health} · shiftwork`;
}

async function refresh() {
  try {
    status = await get("status");
  } catch (error) {
    showHealth(error.status === 401 ? "needs a token" : "unreachable");
    document.body.classList.add("stale");
    return showTrouble(error);
  }
  answeredAt = Date.now();
  showHealth(status.health);
  document.body.classList.remove("stale");
  const updated = async () => (view?.retriesAfter === navigations ? navigate() : view?.update?.(status));
  await updated().then(() => showTrouble(null), showTrouble);
}

// A tab that nobody looks at costs the coordinator nothing.
async function poll() {
  if (!document.hidden || !status) await refresh();
  setTimeout(poll, POLL_MS);
}

// A token in the address has been traded for a cookie by now, and should not stay in the history.
if (new URLSearchParams(location.search).has("token")) history.replaceState(null, "", location.pathname + location.hash);
history.scrollRestoration = "manual"; // a view is not there yet when the browser would do it
document.getElementById("token").onsubmit = giveToken;
addEventListener("hashchange", () => navigate().catch(showTrouble));
document.addEventListener("visibilitychange", () => document.hidden || refresh());
navigate().catch(showTrouble);
poll();
