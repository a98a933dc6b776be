// The groups of crashes, and one group.
import { hexView } from "./hex.js";
import { badge, bytes, card, count, counted, element, facts, get, link, moment, table, withProperties } from "./parts.js";

const reproduces = (group) => [badge(group.reliability), ` ${count(group.reproduced)} of ${counted(group.runs, "run")}`];

const COLUMNS = [
  ["Group", (group) => group.id, "number"],
  ["Crash", (group) => link(`#crash?id=${group.id}`, group.title), "name"],
  ["Count", (group) => count(group.count), "number"],
  ["Reproduces", reproduces],
  ["Smallest", (group) => bytes(group.smallest.size), "number"],
  ["First seen", (group) => moment(group.first_seen_ms)],
  ["Last seen", (group) => moment(group.last_seen_ms)],
];

async function allGroups() {
  const groups = [];
  for (let after = 0; ; ) {
    const page = await get("crashes", { after });
    groups.push(...page.groups);
    if (!(after = page.next)) return groups;
  }
}

export function crashesView() {
  const node = element("div");
  let shown = "";
  async function update({ crashes }) {
    if (JSON.stringify(crashes) === shown) return;
    const groups = await allGroups();
    shown = JSON.stringify(crashes);
    node.replaceChildren(card(
      crashes.inputs ? `${counted(crashes.inputs, "crash", "crashes")} in ${counted(groups.length, "group")}` : "No crashes",
      crashes.pending > 0 && element("p.faint", `${count(crashes.pending)} still to be replayed and grouped by an analyzer.`),
      groups.length > 0 && table(COLUMNS, groups.reverse()),
    ));
  }
  return { node, update };
}

export async function crashView(query) {
  const id = Number(query.get("id"));
  const [group, content] = await Promise.all([get("crash", { id }), get("crash/content", { id })]);
  const { file, size, host, instance, name } = group.smallest;
  const download = withProperties(link(`api/crash/content?id=${id}`, file), { download: file });
  const hex = hexView(content, []);
  const summary = card(`Group ${id}: ${group.title}`, facts([
    ["Count", count(group.count)],
    ["Reproduces", reproduces(group)],
    ["Seen", `first ${moment(group.first_seen_ms)}, last ${moment(group.last_seen_ms)}`],
    ["Smallest", [download, ` (${bytes(size)})`]],
    ["From", [host, instance, name].filter(Boolean).join(" / ")],
    ["Replay", element("code", group.command)],
  ]));
  const report = group.report !== "" && card("Report", element("pre.scrolls", group.report));
  return { node: element("div.stack", summary, report, hex.node), close: hex.close };
}
