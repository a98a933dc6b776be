// Picks the view from the address, and keeps the verdict fresh. A view is a function from its arguments to
// {node, update(status)?, close()?}, or to a promise of that.
import { crashView, crashesView } from "./crashes.js";
import { inputView, inputsView } from "./inputs.js";
import { overview } from "./overview.js";
import { element, get, showTrouble } from "./parts.js";

const POLL_MS = 3000;
const VIEWS = new Map([
  ["overview", { open: overview, tab: "#overview" }],
  ["crashes", { open: crashesView, tab: "#crashes" }],
  ["crash", { open: crashView, tab: "#crashes" }],
  ["inputs", { open: inputsView, tab: "#inputs" }],
  ["input", { open: inputView, tab: "#inputs" }],
]);

let view = null;
let status = null;
let navigations = 0;

async function navigate() {
  const navigation = ++navigations;
  const [name, query] = location.hash.slice(1).split("?");
  const { open, tab } = VIEWS.get(name) ?? VIEWS.get("overview");
  let opened;
  try {
    opened = await open(new URLSearchParams(query));
  } catch (error) {
    opened = { node: element("p.empty", error.message) };
  }
  if (navigation !== navigations) return opened.close?.();
  view?.close?.();
  view = opened;
  for (const anchor of document.querySelectorAll("nav a")) anchor.ariaCurrent = anchor.hash === tab ? "page" : null;
  document.querySelector("main").replaceChildren(view.node);
  if (status) await view.update?.(status);
}

function showHealth(health) {
  const shown = document.getElementById("health");
  shown.textContent = health;
  shown.className = `badge ${health === "ok" ? "good" : "bad"}`;
  document.title = `${health} · shiftwork`;
}

async function refresh() {
  try {
    status = await get("status");
    showHealth(status.health);
    await view?.update?.(status);
    showTrouble(null);
  } catch (error) {
    showHealth("unreachable");
    showTrouble(error);
  }
}

// A tab that nobody looks at costs the coordinator nothing.
async function poll() {
  if (!document.hidden || !status) await refresh();
  setTimeout(poll, POLL_MS);
}

// A token in the address has been traded for a cookie by now, and should not stay in the history.
if (new URLSearchParams(location.search).has("token")) history.replaceState(null, "", location.pathname + location.hash);
addEventListener("hashchange", () => navigate().catch(showTrouble));
document.addEventListener("visibilitychange", () => document.hidden || refresh());
navigate().catch(showTrouble);
poll();
