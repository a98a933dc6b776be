// What the views share. Names and reports come from the fleet and the target, so everything goes into the page
// through element(), as text and never as markup.
import { keyed } from "./patch.js";

/** `spec` is a tag with any classes: "span.badge.good". Children are nodes or text; false and null are skipped. */
export function element(spec, ...children) {
  const [tag, ...classes] = spec.split(".");
  const node = document.createElement(tag);
  node.classList.add(...classes);
  node.append(...children.flat().filter((child) => child !== false && child != null));
  return node;
}

export const withProperties = Object.assign;

export const link = (href, ...children) => withProperties(element("a", ...children), { href });

export const card = (title, ...children) => element("section.card", element("h2", title), ...children);

/** It can take the focus, so that the keyboard can scroll it. */
export const scrolling = (tag, ...children) => withProperties(element(`${tag}.scrolls`, ...children), { tabIndex: 0 });

/** A column is [heading, what gives a row's cell, an optional class]. */
export function tableRow(columns, row) {
  return keyed(row.id ?? "", element("tr", columns.map(([, cell, style]) => element(style ? `td.${style}` : "td", cell(row)))));
}

export function table(columns, rows) {
  const headings = columns.map(([heading, , style]) => element(style === "number" ? "th.number" : "th", heading));
  const body = element("tbody", rows.map((row) => tableRow(columns, row)));
  return scrolling("div", element("table", element("thead", element("tr", headings)), body));
}

export function facts(pairs) {
  return element("dl", pairs.filter(Boolean).flatMap(([name, value]) => [keyed(name, element("dt", name)), keyed(name, element("dd", value))]));
}

const TONES = {
  good: ["ok", "connected", "running", "reliable", "fixed"],
  warning: ["starting", "flaky", "unreproduced", "open", "medium", "old build"],
  quiet: ["left", "stopped", "unknown", "known", "low"],
};

export function badge(state) {
  const tone = Object.keys(TONES).find((name) => TONES[name].includes(state)) ?? "bad";
  return element(`span.badge.${tone}`, state);
}

/** "1 regressed, 2 open", from an object with a count for each state of a group. */
export function groupStates(counts) {
  return ["regressed", "open", "known", "fixed"].filter((state) => counts[state]).map((state) => `${count(counts[state])}\u00a0${state}`).join(", ");
}

const compact = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });

export const exact = (number) => number.toLocaleString("en");
export const count = (number) => (number < 10000 ? exact(number) : compact.format(number));
export const counted = (number, one, many = `${one}s`) => `${count(number)} ${number === 1 ? one : many}`;

export function bytes(size) {
  const units = ["B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"];
  const unit = Math.floor(Math.log2(Math.max(size, 1)) / 10);
  return `${(size / 1024 ** unit).toFixed(unit ? 1 : 0)} ${units[unit]}`;
}

export function duration(ms) {
  const seconds = Math.max(0, Math.floor(ms / 1000));
  const [minutes, hours, days] = [60, 3600, 86400].map((unit) => Math.floor(seconds / unit));
  if (days) return `${days}d ${hours % 24}h`;
  if (hours) return `${hours}h ${minutes % 60}m`;
  return minutes ? `${minutes}m ${seconds % 60}s` : `${seconds}s`;
}

export const moment = (ms) => new Date(ms).toLocaleString("sv"); // year first, and 24 hours

export const hex = (number, digits = 1) => number.toString(16).padStart(digits, "0");
export const ENCODINGS = { be: "big-endian", le: "little-endian", leb128: "LEB128", der: "DER", base128: "base 128" };

/** A failure's `status` is HTTP's, or 0 if there was no answer. */
export async function request(path, query = {}) {
  // fetch() refuses an address with a password in it, and the page's own may have one.
  const address = new URL(`${path}?${new URLSearchParams(query)}`, location.origin + location.pathname);
  const failure = (status, message) => withProperties(new Error(message), { status });
  const options = { signal: AbortSignal.timeout(20000), headers: { "X-Requested-With": "page" } };
  const response = await fetch(address, options).catch(() => {
    throw failure(0, "The coordinator does not answer.");
  });
  if (!response.ok) throw failure(response.status, await response.text());
  return response;
}

export async function get(path, query) {
  const response = await request(`api/${path}`, query);
  return path.endsWith("/content") ? new Uint8Array(await response.arrayBuffer()) : response.json();
}
