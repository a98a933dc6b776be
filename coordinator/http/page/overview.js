// The first view: the verdict, the figures, the charts and the fleet.
import { chartsPanel, isSpeedKnown } from "./charts.js";
import { badge, bytes, card, count, counted, duration, element, facts, groupStates, link, table, withProperties } from "./parts.js";
import { keyed, patch } from "./patch.js";

const SHOWN_PER_REASON = 5;

/** Findings with one code share their advice. */
function findings(list, tone) {
  return [...new Set(list.map(({ code }) => code))].map((code) => {
    const same = list.filter((finding) => finding.code === code);
    const more = same[0].count - SHOWN_PER_REASON;
    return keyed(code, element(
      `div.finding.${tone}`,
      element("code", code),
      same.slice(0, SHOWN_PER_REASON).map(({ message }) => element("p", message)),
      more > 0 && element("p", `and ${count(more)} more like that`),
      element("p.faint", `Fix: ${same[0].advice}`),
    ));
  });
}

function sizing({ advice, slots, slots_advised: advised }) {
  if (advice === "keep") return `${counted(slots, "analyzer slot is", "analyzer slots are")} enough`;
  return `${advice === "add" ? "add" : "you can remove"} ${counted(Math.abs(advised - slots), "analyzer slot")}`;
}

function tiles({ edges, last_edge_ms: lastEdge, time_ms: now, fuzzers, crashes, relations, inputs, backlog }) {
  const tile = (name, value, ...details) =>
    element("div.card.tile", element("h2", name), element("b", value), details.map((detail) => element("small", detail)));
  const groups = crashes.regressed + crashes.open + crashes.known + crashes.fixed; // crashes.groups also counts merged ones
  const oldest = backlog.waiting ? `oldest ${duration(backlog.age_ms)}; ` : "";
  return [
    tile("Edges", count(edges), lastEdge ? `last new one ${duration(now - lastEdge)} ago` : "over the whole fleet"),
    tile("Executions/s", isSpeedKnown(fuzzers) ? count(fuzzers.executions_per_second) : element("span.unknown", "not known yet"), `${counted(fuzzers.running, "fuzzer")}; ${count(fuzzers.executions)} in all`),
    tile("Crash groups", link("#crashes", count(groups)), groupStates(crashes), `${counted(crashes.inputs, "crash", "crashes")}, ${counted(crashes.hangs, "hang")}`),
    tile("Fields", link("#inputs?relations=1", count(relations)), `in ${counted(inputs.with_relations, "input")}`),
    tile("Backlog", count(backlog.waiting), oldest + sizing(backlog)),
  ];
}

/** A row is [name, value, the text for it]. */
function bars(rows) {
  const most = Math.max(...rows.map(([, value]) => value)) || 1;
  return element("div.bars", rows.flatMap(([name, value, text]) => {
    const bar = element("i");
    bar.style.width = `${(100 * value) / most}%`;
    return [element("span", name), element("div", bar), element("span.number", text ?? count(value))];
  }));
}

const rateText = (value) => (value == null ? "–" : count(Number(value.toPrecision(3))));

function yields({ inputs, mutator, fuzzers }) {
  const rate = (name, value) => [name, value ?? 0, rateText(value)];
  const share = (finds, executions) => `${counted(finds, "find")} in ${counted(executions, "execution")}`;
  return [
    card("From inputs to finds", bars([
      ["seen", inputs.seen],
      ["unique", inputs.unique],
      ["analyzed", inputs.analyzed],
      ["with relations", inputs.with_relations],
      ["used", inputs.used],
      ["finds", mutator.finds],
    ])),
    card(
      "Finds per million executions",
      bars([rate("shiftwork", mutator.finds_per_million), rate("AFL++'s own", fuzzers.own_finds_per_million)]),
      element("p.faint", `shiftwork's mutator: ${share(mutator.finds, mutator.executions)}. `,
        `AFL++'s own stages: ${share(fuzzers.own_finds, fuzzers.own_executions)}. `,
        `The analyzers passed on ${count(mutator.analyzer_finds)} more.`),
    ),
  ];
}

function cpuHours(ms) {
  const hours = Number((ms / 3.6e6).toPrecision(ms < 3.6e6 ? 2 : 3));
  return `${hours.toLocaleString("en", { maximumFractionDigits: 4 })} CPU hours`;
}

function prospects({ outlook, edges_by: by }) {
  const since = (ms) => (ms == null ? "none yet" : `${cpuHours(ms)} ago`);
  const day = outlook.next_day;
  return [
    card(
      "When to stop",
      facts([
        ["Last new edge", since(outlook.cpu_ms_since_edge)],
        ["Last new bug", since(outlook.cpu_ms_since_bug)],
        ["Spent in all", cpuHours(outlook.cpu_ms)],
        ["Another day", day ? `may bring about ${counted(day.edges, "edge")}` : "not known yet"],
      ]),
      element("p.faint", "The estimate assumes that each doubling of the work brings as many edges as the last did.",
        day?.too_early && " The campaign is too young to rely on it."),
    ),
    card(
      "Edges first reached by",
      bars([["the seeds", by.seeds], ["our mutator", by.mutator], ["our analyzers", by.analyzers], ["AFL++'s own stages", by.afl],
        ...[["other engines", by.other_engines], ["not known", by.unknown]].filter(([, edges]) => edges)]),
      element("p.faint", "This is credit, not a controlled comparison: each builds on what the others found."),
    ),
  ];
}

const figure = (heading, key) => [heading, (row) => count(row[key]), "number"];
const NAME_AND_STATE = [["Name", (row) => row.name, "name"], ["State", (row) => badge(row.state)]];
const HOST_COLUMNS = [
  ...NAME_AND_STATE,
  ["Fuzzers", (host) => count(host.instances.length), "number"],
  figure("Unsent", "unsent"),
  figure("Delivered", "delivered"),
  figure("Consumed", "consumed"),
  ["Disk free", (host) => (host.disk_total_bytes ? bytes(host.disk_free_bytes) : "–"), "number"],
];
const FUZZER_COLUMNS = [
  ["Host", (row) => row.host, "name"],
  ...NAME_AND_STATE,
  ["Role", (row) => row.role],
  ["Build", (row) => element("span", row.build?.slice(0, 8) ?? "–", " ", row.old_build && badge("old build"))],
  ["Engine", (row) => `${row.engine} ${row.afl_version.replace(/^\++/, "")}`],
  figure("Executions/s", "executions_per_second"),
  figure("Queue", "queue_size"),
  figure("Edges", "edges"),
  figure("Crashes", "crashes"),
  figure("Restarts", "restarts"),
  ["Our finds", (row) => (row.mutator_loaded ? count(row.mutator.finds) : badge("no mutator")), "number"],
];
const ROLE_COLUMNS = [
  ["Role", (role) => role.name, "name"],
  figure("Fuzzers", "running"),
  figure("Finds", "finds"),
  ["CPU time", (role) => duration(role.cpu_ms), "number"],
  ["Finds per CPU hour", (role) => rateText(role.finds_per_cpu_hour), "number"],
];
const ANALYZER_COLUMNS = [...NAME_AND_STATE, figure("Slots", "slots"), figure("Jobs", "jobs"), figure("Executions", "executions"), figure("Finds", "finds")];

function progress({ inputs_run: run, inputs_skipped: skipped, inputs_left: left }) {
  return withProperties(element("progress"), { max: run + skipped + left || 1, value: left ? run + skipped : run + skipped || 1 });
}

const SANITIZER_COLUMNS = [
  ["Name", (build) => build.name, "name"],
  ["Sanitizers", (build) => build.sanitizers.join(", ")],
  ["Progress", progress],
  figure("Inputs run", "inputs_run"),
  figure("Left", "inputs_left"),
  figure("Skipped", "inputs_skipped"),
  figure("Crashes", "crashes"),
  ["Time", (build) => duration(build.milliseconds), "number"],
];

const listing = (title, columns, rows) => keyed(title, card(title, rows.length ? table(columns, rows) : element("p.faint", "None.")));

const sanitizerBuilds = ({ sanitizer_builds: builds }) => (builds.length ? [listing("Sanitizer builds", SANITIZER_COLUMNS, builds)] : []);

function fleet({ workers, analyzers, roles }) {
  const fuzzers = workers.flatMap(({ id, name, instances }) => instances.map((instance) => ({ ...instance, id: `${id} ${instance.name}`, host: name })));
  return [
    listing("Hosts", HOST_COLUMNS, workers),
    ...(roles.length ? [listing("Roles", ROLE_COLUMNS, roles)] : []),
    listing("Fuzzers", FUZZER_COLUMNS, fuzzers),
    listing("Analyzers", ANALYZER_COLUMNS, analyzers),
  ];
}

export function overview() {
  const [verdict, figures, pair, nodes] = ["stack", "tiles", "pair", "stack"].map((style) => element(`div.${style}`));
  const charts = chartsPanel();
  return {
    node: element("div.stack", verdict, figures, charts.node, pair, nodes),
    close: charts.close,
    update(status) {
      patch(verdict, [...findings(status.reasons, "bad"), ...findings(status.notes, "warning")]);
      patch(figures, tiles(status));
      patch(pair, [...prospects(status), ...yields(status)]);
      patch(nodes, [...sanitizerBuilds(status), ...fleet(status)]);
      return charts.update(status);
    },
  };
}
