// The groups of crashes, and one group.
import { hexView } from "./hex.js";
import { badge, bytes, card, count, counted, element, facts, get, groupStates, link, moment, scrolling, table, withProperties } from "./parts.js";
import { keyed, patch } from "./patch.js";

const NO_FIELDS = { relations: [], records: [], regions: [] };

const groupLink = (id, text) => link(`#crash?id=${id}`, text);
const mergedLine = (group) => element("p.faint", `Group ${group.id} was merged into `, groupLink(group.merged_into, `group ${group.merged_into}`), ".");
const reproduces = (group) => group.runs > 0 && [badge(group.reliability), ` ${count(group.reproduced)} of ${counted(group.runs, "run")}`];
const hasInput = (group) => Boolean(group.smallest.digest);

function titled(group) {
  const asides = [group.message, group.note && `Note: ${group.note}`];
  return [groupLink(group.id, group.title), ...asides.filter(Boolean).map((text) => element("small", text))];
}

const COLUMNS = [
  ["Group", (group) => group.id, "number"],
  ["State", (group) => badge(group.state)],
  ["Severity", (group) => withProperties(badge(group.severity), { title: group.severity_reason })],
  ["Crash", titled, "name"],
  ["Access", (group) => group.access],
  ["Count", (group) => count(group.count), "number"],
  ["Reproduces", reproduces],
  ["Smallest", (group) => hasInput(group) && bytes(group.smallest.size), "number"],
  ["Last seen", (group) => group.count > 0 && moment(group.last_seen_ms)],
];

async function allGroups() {
  const groups = [];
  for (let after = 0; ; ) {
    const page = await get("crashes", { after });
    groups.push(...page.groups);
    if (!(after = page.next)) return groups;
  }
}

function listing(crashes, groups) {
  const ranked = groups.filter((group) => !group.merged_into).sort((a, b) => a.rank - b.rank || a.id - b.id);
  const waiting = (number, text) => number > 0 && element("p.faint", text);
  return card(
    crashes.inputs ? `${counted(crashes.inputs, "crash", "crashes")} in ${counted(ranked.length, "group")}` : "No crashes",
    ranked.length > 0 && element("p", `Groups: ${groupStates(crashes)}.`),
    waiting(crashes.pending, `${count(crashes.pending)} still to be replayed and grouped by an analyzer.`),
    waiting(crashes.rechecking, `${counted(crashes.rechecking, "group")} still to be replayed on the new build.`),
    ranked.length > 0 && table(COLUMNS, ranked),
    groups.filter((group) => group.merged_into).map(mergedLine),
  );
}

export function crashesView() {
  const node = element("div");
  let shown = "";
  async function update({ crashes }) {
    if (JSON.stringify(crashes) === shown) return;
    const groups = await allGroups();
    shown = JSON.stringify(crashes);
    patch(node, [listing(crashes, groups)]);
  }
  return { node, update };
}

function builds(group) {
  const fixed = group.state === "fixed" ? "fixed" : "was fixed";
  const named = [["first seen", group.first_build], ["last seen", group.last_build], [fixed, group.fixed_build]];
  return named.filter(([, build]) => build).map(([what, build]) => `${what} in ${build.slice(0, 12)}`).join(", ");
}

function bugFacts(group) {
  const history = [group.in_baseline && " in the baseline", group.regressions > 0 && ` came back ${counted(group.regressions, "time")}`];
  return [
    ["State", [badge(group.state), history.filter(Boolean).join(",")]],
    ["Note", group.note],
    ["Severity", [badge(group.severity), ` ${group.severity_reason}`]],
    ["Access", group.access],
    ["Message", group.message && element("code", group.message)],
    ["Count", count(group.count)],
    ["Reproduces", reproduces(group)],
    ["Seen", group.count > 0 && `first ${moment(group.first_seen_ms)}, last ${moment(group.last_seen_ms)}`],
    ["Builds", builds(group)],
    ["Sanitizers", group.sanitizers.join(", ")],
  ];
}

function inputFacts(group) {
  if (!hasInput(group)) return [["Smallest", "The campaign has no input for this group."]];
  const { id, smallest, original } = group;
  const download = ({ file, size, digest }, remark = "") =>
    [withProperties(link(`api/crash/content?id=${id}&digest=${digest}`, file), { download: file }), ` (${bytes(size)}${remark})`];
  const { host, instance, name } = original;
  return [
    ["Smallest", download(smallest, smallest.minimized ? ", minimized" : "")],
    ["Original", original.digest !== smallest.digest && download(original)],
    ["From", [host, instance, name].filter(Boolean).join(" / ")],
    ["Replay", element("code", group.command)],
  ];
}

function stack({ frames }) {
  const place = ({ source, line }) => (source ? ` at ${source}${line ? `:${line}` : ""}` : "");
  const lines = frames.map((frame, depth) => `#${depth} ${frame.function || "an unknown function"}${place(frame)}`);
  return lines.length > 0 && keyed("stack", card("Stack", scrolling("pre", lines.join("\n"))));
}

function description(group) {
  const title = `Group ${group.id}: ${group.title}`;
  if (group.merged_into) return [card(title, mergedLine(group))];
  return [
    card(title, facts([...bugFacts(group), ...inputFacts(group)].filter(([, value]) => value))),
    stack(group),
    group.report !== "" && keyed("report", card("Report", scrolling("pre", group.report))),
  ];
}

export async function crashView(query) {
  const id = Number(query.get("id"));
  const [text, input] = [element("div.stack"), element("div.stack")];
  let hex = null;
  let shownDigest = null;

  async function update() {
    const group = await get("crash", { id });
    patch(text, description(group));
    const digest = group.merged_into ? null : group.smallest.digest;
    if (digest === shownDigest) return;
    // A damaged input must not hide the rest.
    const showError = (error) => ({ node: card("Input", element("p.faint", error.message)) });
    const fresh = digest ? await get("crash/content", { id, digest }).then((content) => hexView(content, NO_FIELDS, 0), showError) : null;
    hex?.close?.();
    hex = fresh;
    shownDigest = hex?.close ? digest : undefined;
    input.replaceChildren(hex?.node ?? "");
  }

  await update();
  return { node: element("div.stack", text, input), update, close: () => hex?.close?.() };
}
