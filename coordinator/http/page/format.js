// The format, as the analyzers' results show it: each kind of record and field, how often it occurs, and an example.
import { ENCODINGS, card, count, counted, element, get, link, table, withProperties } from "./parts.js";
import { keyed, patch } from "./patch.js";

const SHOWN_ROWS = 40;
const REFRESH_MS = 30000;
const SHOWN_EXAMPLE_BYTES = 16; // as many as the coordinator sends

const pairs = (digits) => digits.match(/../g) ?? [];

function tagText({ tag }) {
  const codes = pairs(tag).map((pair) => parseInt(pair, 16));
  const isWord = codes.length > 1 && codes.every((code) => code >= 0x20 && code < 0x7f);
  return tag ? element("code", isWord ? String.fromCharCode(...codes) : pairs(tag).join(" ")) : "none";
}

function layout({ kind, encoding, width, bits, unit, in_region: isInRegion }) {
  const parts = [
    bits ? counted(bits, "bit") : width > 0 && counted(width, "byte"),
    encoding && width !== 1 && (ENCODINGS[encoding] ?? encoding),
    unit > 1 && `${kind === "table" || kind === "count" ? "rows" : "units"} of ${unit} bytes`,
    isInRegion && "inside a region",
  ];
  return parts.filter(Boolean).join(", ") || "–";
}

function example({ example: { input, region, at, size, bytes } }) {
  const text = bytes ? element("code", pairs(bytes).join(" "), size > SHOWN_EXAMPLE_BYTES && " …") : `in region ${region}`;
  return link(`#input?${new URLSearchParams({ id: input, region, at })}`, text);
}

function columns(first, layoutHeading, sampled) {
  return [
    first,
    [layoutHeading, layout],
    ["Occurs", (kind) => count(kind.count), "number"],
    ["In inputs", (kind) => `${count(kind.inputs)} (${Math.round((100 * kind.inputs) / sampled)}%)`, "number"],
    ["Example", example],
  ];
}

/** The coordinator tallies for a few milliseconds a request. An earlier input's example is kept: seeds come first. */
async function tally(isWanted) {
  const kinds = new Map();
  let [sampled, page] = [0, { next: 1 }];
  while (page.next && isWanted()) {
    page = await get("format", { from: page.next });
    sampled += page.sampled;
    for (const { count: times, inputs, example: first, ...identity } of page.kinds) {
      const id = JSON.stringify(identity);
      const known = kinds.get(id) ?? { ...identity, id, count: 0, inputs: 0, example: first };
      kinds.set(id, { ...known, count: known.count + times, inputs: known.inputs + inputs });
    }
  }
  return { kinds: [...kinds.values()].sort((a, b) => b.inputs - a.inputs || b.count - a.count), sampled, total: page.total };
}

function cards({ kinds, sampled, total }, showsAll) {
  if (!sampled) return [card("No format yet", element("p", "No analyzer has found a field in any input so far."))];
  const section = (title, about, first, layoutHeading, rows) => rows.length > 0 && keyed(title, card(
    title,
    element("p.faint", about),
    table(columns(first, layoutHeading, sampled), showsAll ? rows : rows.slice(0, SHOWN_ROWS)),
    !showsAll && rows.length > SHOWN_ROWS && element("p.faint", `${count(rows.length - SHOWN_ROWS)} rarer ones are hidden.`),
  ));
  const isRecord = ({ kind }) => kind === "record";
  const source = `From ${count(sampled)} of the ${counted(total, "input")} in which fields were found.`;
  return [
    section("Records", `A record is a piece that can be moved, and its tag is the bytes beside its length. Rare tags are often a fuzzer's inventions. ${source}`,
      ["Tag", tagText], "Its length", kinds.filter(isRecord)),
    section("Other structure", `Lengths outside records, offsets, counts, tables, checksums and encoded regions. ${source}`,
      ["Kind", ({ kind }) => kind], "Layout", kinds.filter((kind) => !isRecord(kind))),
  ];
}

export function formatView() {
  const body = element("div.stack", element("p.empty", "Counting…"));
  const showsAll = withProperties(element("input"), { type: "checkbox" });
  const controls = withProperties(element("label", showsAll, " show the rare ones too"), { hidden: true });
  let [format, countedAt, countedRelations, isOpen] = [null, 0, null, true];

  function show() {
    patch(body, cards(format, showsAll.checked));
    controls.hidden = format.kinds.length <= SHOWN_ROWS;
  }

  async function update({ relations, time_ms: now }) {
    if (relations === countedRelations || (format?.sampled && now - countedAt < REFRESH_MS)) return;
    format = await tally(() => isOpen);
    [countedAt, countedRelations] = [now, relations];
    show();
  }

  showsAll.onchange = show;
  return { node: element("div.stack", controls, body), update, close: () => (isOpen = false) };
}
