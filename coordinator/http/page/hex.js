// The hex view. Only the rows in sight exist, so a mebibyte is as quick as a line.
import { ENCODINGS, counted, element, exact, hex, withProperties } from "./parts.js";

const WIDE_SHEET_PX = 650; // a row of 16 bytes; a narrower window gets 8
const ROW_PX = 22; // as in style.css
const MAX_INDENT = 8;

const place = (offset) => `0x${hex(offset)}`;
const isChecksum = (relation) => relation.width > 0 && !["length", "count"].includes(relation.kind);
const covers = (relation, offset) => !relation.spansElsewhere && relation.start <= offset && offset < relation.end;
const spanSize = (relation) => relation.end - relation.start;
const nameOf = (relation) => (relation.offset ? "offset" : relation.kind);
const layerName = (region) => (region ? `the decoded bytes of region ${region}` : "the input");

function kindStyle(relation) {
  if (!relation.width) return relation.codec ? "region" : "record";
  return isChecksum(relation) ? "checksum" : relation.kind;
}

function valueText(relation) {
  if (relation.codec) return `region ${relation.id}`;
  if (!relation.width) return relation.unit ? `${exact(spanSize(relation) / relation.unit)} × ${relation.unit}` : "";
  if (relation.value === undefined) return "?";
  const digits = ["be", "le"].includes(relation.encoding) ? 2 * relation.width : 1;
  return isChecksum(relation) ? `0x${hex(relation.value, digits)}` : exact(relation.value);
}

/** What lies in one region, or with 0 in the input itself, by position. Records and regions get a width of 0. */
function relationsIn({ relations, records, regions }, region) {
  const fieldless = (kind, item) => ({ ...item, kind, pos: item.start, width: 0 });
  return [
    ...regions.map((item) => fieldless(item.codec, item)),
    ...records.map((item) => fieldless(item.unit ? "rows" : "record", item)),
    ...relations.map((item) => ({ ...item, spansElsewhere: "span_region" in item })),
  ]
    .filter((item) => (item.region ?? 0) === region)
    .sort((a, b) => a.pos - b.pos);
}

/** For each byte, the index of the relation whose field it is part of, or -1. */
function fieldsByByte(size, relations) {
  const fields = new Int16Array(size).fill(-1);
  relations.forEach(({ pos, width }, index) => fields.fill(index, pos, pos + width));
  return fields;
}

/** The other relations whose span holds this byte, the narrowest first. */
function enclosing(relations, offset, except) {
  return relations.filter((other) => other !== except && covers(other, offset)).sort((a, b) => spanSize(a) - spanSize(b));
}

function formOf(field) {
  const parts = [
    counted(field.width, "byte"),
    ENCODINGS[field.encoding] ?? field.encoding,
    field.bits && `bits ${field.shift} to ${field.shift + field.bits - 1}`,
    field.unit > 1 && `${field.kind === "count" ? "of rows of" : "in units of"} ${field.unit} bytes`,
    field.unit === 0 && "of records of unequal size",
    field.addend && `with ${field.addend} added`,
  ];
  return ` at ${place(field.pos)} (${parts.filter(Boolean).join(", ")})`;
}

function remarksOn(relation) {
  return [
    relation.alignment && ` Padding follows, up to a multiple of ${relation.alignment} bytes.`,
    relation.fixed_size && " Its size is fixed: resizing it does harm.",
    relation.evidence === "supported" && " It is supported by arithmetic, but no experiment proved it.",
  ].filter(Boolean);
}

function describe(relation, relations) {
  const nested = relations.filter((other) => other !== relation && other.width && covers(relation, other.pos)).length;
  const where = relation.spansElsewhere ? ` in ${layerName(relation.span_region)}` : "";
  return [
    element("b", `${nameOf(relation)} ${relation.width ? "= " : ""}${valueText(relation)}`.trim()),
    relation.width ? formOf(relation) : "",
    ` covers ${counted(spanSize(relation), "byte")} from ${place(relation.start)} up to ${place(relation.end)}${where}`,
    nested ? `, with ${counted(nested, "field")} inside.` : ".",
    ...remarksOn(relation),
  ];
}

function fieldList(relations) {
  return relations.map((relation, index) => {
    const name = element(`span.field.${kindStyle(relation)}`, nameOf(relation));
    name.classList.toggle("supported", relation.evidence === "supported");
    const depth = relations.reduce((sum, other) => sum + (covers(other, relation.pos) && other !== relation && !isChecksum(other) && !other.offset), 0);
    name.style.marginLeft = `${Math.min(depth, MAX_INDENT) * 12}px`;
    const item = element("button", element("span.faint", hex(relation.pos, 6)), name, element("span.value", valueText(relation)));
    item.dataset.relation = index;
    return item;
  });
}

class HexView {
  constructor(content, relations) {
    Object.assign(this, { content, relations, fields: fieldsByByte(content.length, relations) });
    this.regions = relations.filter((relation) => relation.codec);
    this.pinned = this.lit = this.marked = null;
    this.outer = new Set(); // the relations that enclose what is pointed at
    this.rows = element("div.rows");
    this.sheet = element("div.sheet", this.rows);
    this.window = withProperties(element("div.window", this.sheet), { tabIndex: 0, onscroll: () => this.layOut() });
    this.caption = element("p.caption");
    this.items = fieldList(relations);
    this.list = element("div.list", this.items);
    const panes = element("div.panes", this.window, relations.length > 0 && this.list);
    panes.onmouseover = ({ target }) => this.point(target);
    panes.addEventListener("focusin", ({ target }) => this.point(target));
    panes.onmouseleave = () => this.light(this.pinned);
    panes.onclick = ({ target }) => this.pin(target);
    this.node = element("section.card.hex", this.toolbar(), panes, this.caption);
    this.resizes = new ResizeObserver(() => this.layOut());
    this.resizes.observe(this.window);
    this.light(null);
  }

  toolbar() {
    const goTo = withProperties(element("input"), { placeholder: "Go to offset (hex)", ariaLabel: "Go to offset, in hex" });
    goTo.onchange = () => {
      const offset = /^(0x)?[0-9a-f]+$/i.test(goTo.value.trim()) ? parseInt(goTo.value, 16) : NaN;
      goTo.ariaInvalid = !(offset < this.content.length);
      if (offset < this.content.length) this.goTo(offset);
      else this.caption.textContent = `“${goTo.value}” is not an offset in hex from 0 to ${hex(Math.max(0, this.content.length - 1))}.`;
    };
    const names = { length: "length or offset", count: "count", checksum: "checksum" };
    const present = Object.entries(names).filter(([style]) => this.relations.some((relation) => kindStyle(relation) === style));
    const key = [...present.map(([style, text]) => [`field.${style}`, text]), ["span", "span"], ["field.outer", "encloses it"]];
    if (this.regions.length) key.push(["encoded", "encoded"]);
    return element("div.controls", this.relations.length > 0 && element("div.key", key.map(([style, text]) => element(`span.${style}`, text))), goTo);
  }

  row(start) {
    const offsets = Array.from({ length: Math.min(this.rowBytes, this.content.length - start) }, (_, index) => start + index);
    const cell = (offset, text) => {
      const node = element("span", text);
      node.dataset.offset = offset;
      return node;
    };
    const character = (byte) => (byte >= 0x20 && byte < 0x7f ? String.fromCharCode(byte) : "·");
    return element(
      "div.row",
      element("span.faint", hex(start, 6)),
      element("div.bytes", offsets.map((offset) => cell(offset, hex(this.content[offset], 2)))),
      element("div.text", offsets.map((offset) => cell(offset, character(this.content[offset])))),
    );
  }

  layOut() {
    this.rowBytes = this.window.clientWidth < WIDE_SHEET_PX ? 8 : 16;
    this.sheet.classList.toggle("narrow", this.rowBytes === 8);
    this.sheet.style.height = `${Math.ceil(this.content.length / this.rowBytes) * ROW_PX}px`;
    const first = Math.floor(this.window.scrollTop / ROW_PX);
    const end = Math.min(this.content.length, (first + Math.ceil(this.window.clientHeight / ROW_PX) + 1) * this.rowBytes);
    const rows = [];
    for (let start = first * this.rowBytes; start < end; start += this.rowBytes) rows.push(this.row(start));
    this.rows.style.top = `${first * ROW_PX}px`;
    this.rows.replaceChildren(...rows);
    this.paint();
  }

  stylesOf(field, offset) {
    const styles = this.lit && covers(this.lit, offset) ? ["span"] : [];
    if (this.regions.some((region) => covers(region, offset))) styles.push("encoded");
    if (field) styles.push("field", kindStyle(field));
    if (field && field === this.lit) styles.push("lit");
    if (this.outer.has(field)) styles.push("outer");
    if (offset === this.marked) styles.push("marked");
    return styles.join(" ");
  }

  paint() {
    for (const cell of this.rows.querySelectorAll("[data-offset]")) {
      const offset = Number(cell.dataset.offset);
      cell.className = this.stylesOf(this.relations[this.fields[offset]], offset);
    }
  }

  /** `offset` is the byte pointed at, where that is not part of a field. */
  light(relation, offset = relation?.pos) {
    const outer = offset === undefined ? [] : enclosing(this.relations, offset, relation);
    this.lit = relation;
    this.outer = new Set(outer);
    this.paint();
    this.items.forEach((item, index) => {
      const field = this.relations[index];
      const style = field === relation ? "chosen" : relation && covers(relation, field.pos) ? "span" : "";
      if (item.className !== style) item.className = style;
    });
    const names = outer.slice(0, 4).map((other) => `the ${nameOf(other)} at ${place(other.pos)}`).join(", ");
    const inside = outer.length ? ` It lies inside ${names}${outer.length > 4 ? ` and ${outer.length - 4} more` : ""}.` : "";
    this.caption.replaceChildren(...this.lead(relation, offset), inside);
  }

  lead(relation, offset) {
    if (relation) return describe(relation, this.relations);
    if (offset !== undefined) return [`Byte ${place(offset)} is ${this.content[offset]}.`];
    if (!this.relations.length) return [`${counted(this.content.length, "byte")}, with no known field.`];
    return [`${counted(this.relations.filter(({ width }) => width).length, "field")}. Point at one to see its span; click to keep it lit while you scroll.`];
  }

  relationAt(target) {
    const index = target.closest("[data-relation]")?.dataset.relation ?? this.fields[target.dataset.offset];
    return this.relations[index] ?? null;
  }

  point(target) {
    const relation = this.relationAt(target) ?? this.pinned;
    if (relation && relation !== this.lit) this.light(relation);
    else if (!relation) this.light(null, target.dataset.offset && Number(target.dataset.offset));
  }

  pin(target) {
    const relation = this.relationAt(target);
    this.pinned = relation === this.pinned ? null : relation;
    this.light(relation);
    if (relation && this.list.contains(target)) this.reveal(relation.pos);
    else if (relation) this.revealItem(relation);
  }

  /** scrollIntoView() would move the page too. */
  revealItem(relation) {
    const item = this.items[this.relations.indexOf(relation)].getBoundingClientRect();
    const { top, bottom } = this.list.getBoundingClientRect();
    this.list.scrollTop += Math.min(0, item.top - top) || Math.max(0, item.bottom - bottom);
  }

  goTo(offset) {
    this.marked = offset;
    this.pinned = this.relations[this.fields[offset]] ?? this.relations.find(({ pos }) => pos === offset) ?? null;
    this.layOut();
    this.reveal(offset);
    this.light(this.pinned, offset);
    if (this.pinned) this.revealItem(this.pinned);
  }

  reveal(offset) {
    const top = Math.floor(offset / this.rowBytes) * ROW_PX;
    const { scrollTop, clientHeight } = this.window;
    if (top < scrollTop || top + ROW_PX > scrollTop + clientHeight) this.window.scrollTop = top - 2 * ROW_PX;
  }
}

/** `content` is the decoded bytes of one of the input's regions, or with a `region` of 0 the input's own. */
export function hexView(content, input, region) {
  const view = new HexView(content, relationsIn(input, region));
  return { node: view.node, goTo: (offset) => view.goTo(offset), close: () => view.resizes.disconnect() };
}
