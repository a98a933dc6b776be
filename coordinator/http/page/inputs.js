// The searchable list of inputs, and one input.
import { hexView } from "./hex.js";
import { bytes, card, count, counted, element, get, link, moment, table, tableRow, withProperties } from "./parts.js";
import { patch } from "./patch.js";

const PAGE_SIZE = 50;
const TYPING_PAUSE_MS = 150;

// AFL++'s names have no spaces, and read best when broken after a comma.
const breakable = (name) => name.split(/(?<=,)/).flatMap((part) => [part, element("wbr")]);

const COLUMNS = [
  ["Input", (input) => link(`#input?id=${input.id}`, element("code", input.digest.slice(0, 12)))],
  ["Name", (input) => breakable(input.name), "name"],
  ["Host", (input) => [input.host, input.instance].filter(Boolean).join(" / "), "name"],
  ["Size", (input) => bytes(input.size), "number"],
  ["Fields", (input) => (input.state === "analyzed" || input.relation_count ? count(input.relation_count) : input.state), "number"],
  ["Added", (input) => moment(input.added_ms)],
];

/** What a search has found. It outlives the view, so that going back finds the same place. */
class Search {
  constructor(terms) {
    Object.assign(this, { terms, key: `${new URLSearchParams(terms)}`, inputs: [], wanted: PAGE_SIZE, total: 0, scrollY: 0 });
    this.next = null; // the id below which it goes on; 0 once it has been through all
  }

  // The coordinator searches for a few milliseconds a request, so a page may take many.
  async fill(onProgress) {
    while (this.next !== 0 && this.inputs.length < this.wanted && this === latest) {
      const before = this.next;
      const page = await get("inputs", { ...this.terms, before: before ?? 0 });
      if (before !== this.next) continue; // another call got there first
      this.inputs.push(...page.inputs);
      this.next = page.next;
      if (before === null) this.total = page.total;
      onProgress();
    }
  }

  /** Takes in the inputs that have come since, and the news of the newest. */
  async catchUp() {
    const fresh = [];
    let page = { next: 0 };
    let total = null;
    do {
      page = await get("inputs", { ...this.terms, before: page.next });
      total ??= page.total;
      fresh.push(...page.inputs);
    } while (page.next > this.total + 1 && fresh.length < this.wanted);
    const joins = page.next <= this.total + 1;
    if (!joins || this.next === null || page.next <= this.next) Object.assign(this, { inputs: fresh, next: page.next });
    else this.inputs = [...fresh, ...this.inputs.filter(({ id }) => id < page.next)];
    if (this.inputs.length > this.wanted + PAGE_SIZE) {
      this.inputs.length = this.wanted;
      this.next = this.inputs.at(-1).id;
    }
    this.total = total;
  }

  summary(present) {
    if (this.next === null) return "searching";
    const scope = this.next ? `the newest ${count(this.total - this.next + 1)} of` : "all";
    const newer = present > this.total ? `; ${count(present - this.total)} newer will be searched when you are back at the top` : "";
    return `${count(this.inputs.length)} found in ${scope} ${counted(this.total, "input")}${newer}`;
  }
}

let latest = null;

export function inputsView(query) {
  const text = withProperties(element("input"), {
    type: "search",
    value: query.get("q") ?? "",
    placeholder: "Part of a name, host or fuzzer, or the start of a digest",
    ariaLabel: "Search the inputs",
  });
  const onlyWithRelations = withProperties(element("input"), { type: "checkbox", checked: query.get("relations") === "1" });
  const listing = table(COLUMNS, []);
  const rows = listing.querySelector("tbody");
  const progress = element("span.faint");
  const more = withProperties(element("button", "More"), { hidden: true });
  let [typing, present, seen] = [0, 0, ""];

  function show() {
    patch(rows, latest.inputs.map((input) => tableRow(COLUMNS, input)));
    progress.textContent = latest.summary(present);
    more.hidden = !latest.next;
  }

  const fill = () => latest.fill(show).catch((error) => (progress.textContent = `${error.message} The search goes on when it can.`));

  function begin() {
    const search = new Search({ q: text.value.trim(), relations: Number(onlyWithRelations.checked) });
    if (latest?.key !== search.key) latest = search;
    history.replaceState(null, "", `#inputs?${latest.key}`);
    show();
    fill();
  }

  // Rows move only while the top of the list is in sight, and never from under the keyboard.
  async function update({ inputs }) {
    const news = `${latest.key} ${inputs.unique} ${inputs.analyzed} ${inputs.incomplete}`;
    present = inputs.unique;
    if (news !== seen && latest.next !== null && listing.getBoundingClientRect().top >= 0 && !rows.contains(document.activeElement)) {
      await latest.catchUp();
      seen = news;
    }
    await latest.fill(show);
    show();
  }

  text.oninput = () => {
    clearTimeout(typing);
    typing = setTimeout(begin, TYPING_PAUSE_MS);
  };
  onlyWithRelations.onchange = begin;
  more.onclick = () => {
    latest.wanted = latest.inputs.length + PAGE_SIZE;
    fill();
  };
  rows.onclick = ({ target }) => (latest.opened = target.closest("tr")?.dataset.key);
  begin();
  const controls = element("div.controls", text, element("label", onlyWithRelations, " with relations"));
  return {
    node: card("Inputs", controls, listing, element("div.controls", more, progress)),
    update,
    shown() {
      scrollTo(0, latest.scrollY);
      if (latest.scrollY) rows.querySelector(`[data-key="${Number(latest.opened)}"] a`)?.focus({ preventScroll: true });
    },
    close() {
      clearTimeout(typing);
      latest.scrollY = scrollY;
    },
  };
}

/** A link to the input's own bytes, and to the decoded bytes of each region. */
function layerLinks({ id, regions }, shown) {
  const layers = [[0, "the input"], ...regions.map((region) => [region.id, `region ${region.id} (${region.codec}), decoded`])];
  const linkTo = ([region, text]) => element("span", region === shown ? element("b", text) : link(`#input?id=${id}&region=${region}`, text));
  return element("div.details.layers", layers.map(linkTo));
}

export async function inputView(query) {
  const id = Number(query.get("id"));
  const region = Number(query.get("region"));
  const [input, content] = await Promise.all([get("input", { id }), get("input/content", { id, region })]);
  const hex = hexView(content, input, region);
  const details = [
    element("code", input.digest.slice(0, 12)),
    bytes(input.size),
    [input.host, input.instance].filter(Boolean).join(" / "),
    input.executions ? `${input.state} in ${counted(input.executions, "execution")}` : input.state,
    input.parent > 0 && link(`#input?id=${input.parent}`, "parent"),
    withProperties(link(`api/input/content?id=${id}`, "download"), { download: `input-${input.digest.slice(0, 16)}` }),
  ];
  const summary = card(input.name || `Input ${id}`, element("div.details", details.filter(Boolean).map((detail) => element("span", detail))));
  if (input.regions.length) summary.append(layerLinks(input, region));
  const shown = () => (query.has("at") ? hex.goTo(Number(query.get("at"))) : scrollTo(0, 0));
  return { node: element("div.stack", summary, hex.node), shown, close: hex.close };
}
