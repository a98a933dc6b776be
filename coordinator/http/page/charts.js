// Coverage, speed and backlog over time. Zooming one zooms them all.
import { card, count, element, exact, get, moment, withProperties } from "./parts.js";

const SAMPLE_EVERY_MS = 10000;
const THINNED_FROM = 1024; // samples; fewer are all there
const LOWEST_CEILING = 10; // so that a backlog of one does not look like a wall
const HINT = "Drag across a chart to zoom, and double-click to see it all. By keyboard: ← and → read it, + and − zoom, and 0 shows it all.";
const CHARTS = [
  { title: "Coverage", column: "edges", unit: "edges", colour: "#2f6fdb" },
  { title: "Speed", column: "executions_per_second", unit: "executions/s", colour: "#1a9a5c", isRate: true },
  { title: "Backlog", column: "pending", unit: "inputs waiting", colour: "#e8890c" },
];

// The reading beside each title does the legend's job, without the inline styles that the page forbids.
Dygraph.PLUGINS = Dygraph.PLUGINS.filter((plugin) => plugin !== Dygraph.Plugins.Legend);
const { mousedown, dblclick, willDestroyContextMyself } = Dygraph.defaultInteractionModel; // a touch is left to scroll the page

export const isSpeedKnown = (fuzzers) => fuzzers.running === 0 || fuzzers.executions_per_second > 0;

/** Old samples are sparser, so a pause is a step much longer than is usual before it. */
function isAfterPause(rows, index) {
  const step = (at) => rows[at][0] - rows[at - 1][0];
  const earlier = [1, 2, 3].filter((back) => index > back).map((back) => step(index - back)).sort((a, b) => a - b);
  const usual = earlier.length === 3 || rows.length < THINNED_FROM ? (earlier[1] ?? 0) : Infinity;
  return index > 0 && step(index) > 2.5 * Math.max(SAMPLE_EVERY_MS, usual);
}

/** A rate says nothing of the time in which it was not measured: before the first, and across a pause. */
function withGaps(rows) {
  const first = rows.findIndex(([, value]) => value > 0);
  return rows.flatMap(([ms, value], index) => {
    const row = [ms, first < 0 || index < first ? null : value];
    return isAfterPause(rows, index) ? [[ms - 1, null], row] : [row];
  });
}

function showReading(chart, ms, value) {
  chart.reading.textContent = `${value == null ? "not known" : exact(value)} at ${moment(ms)}`;
}

function draw(chart, rows, onZoom) {
  return new Dygraph(chart.canvas, rows, {
    labels: ["time", chart.unit],
    colors: [chart.colour],
    fillGraph: true,
    strokeWidth: 1.75,
    yRangePad: 4,
    axisLabelFontSize: 11,
    axisLineColor: "#8886",
    gridLineColor: "#8883",
    axes: {
      x: { drawGrid: false, pixelsPerLabel: 80 },
      y: { axisLabelWidth: 40, axisLabelFormatter: (value) => (Number.isInteger(value) ? count(value) : "") },
    },
    interactionModel: { mousedown: (event, ...rest) => event.shiftKey || event.altKey || mousedown(event, ...rest), dblclick, willDestroyContextMyself },
    highlightCallback: (event, ms, [point]) => showReading(chart, ms, point?.yval),
    unhighlightCallback: () => (chart.reading.textContent = chart.unit),
    zoomCallback: onZoom,
  });
}

/** The stretch of `size` round `middle`, within the data; null for all of it. */
function windowAround(graph, middle, size) {
  const [first, last] = graph.xAxisExtremes();
  const from = Math.max(first, Math.min(middle - size / 2, last - size));
  return size < last - first ? [from, from + size] : null;
}

function pressKey(chart, event, zoomTo) {
  const { graph } = chart;
  const step = { ArrowLeft: -1, ArrowRight: 1, PageUp: -20, PageDown: 20, Home: -Infinity, End: Infinity }[event.key];
  const scale = { "+": 0.5, "=": 0.5, "-": 2, 0: Infinity, Escape: Infinity }[event.key];
  if (!graph || !(step || scale) || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  const last = graph.numRows() - 1;
  chart.row = Math.max(0, Math.min(last, (chart.row ?? last) + (step ?? 0)));
  const ms = graph.getValue(chart.row, 0);
  const [from, to] = graph.xAxisRange();
  if (scale || ms < from || ms > to) zoomTo(windowAround(graph, ms, Math.max(SAMPLE_EVERY_MS, (to - from) * (scale ?? 1))));
  graph.setSelection(chart.row);
  showReading(chart, ms, graph.getValue(chart.row, 1));
}

export function chartsPanel() {
  const charts = CHARTS.map((chart) => ({
    ...chart,
    canvas: withProperties(element("div.chart"), { tabIndex: 0, role: "application", ariaLabel: `${chart.title} over time. ${HINT}` }),
    reading: withProperties(element("small", chart.unit), { ariaLive: "polite" }),
  }));
  const node = element("div", element("div.charts", charts.map((chart) => card([chart.title, chart.reading], chart.canvas))), element("p.faint.hint", HINT));
  let history = null;
  let fetchedAt = 0;

  const zoomTo = (dateWindow) => charts.forEach((chart) => chart.graph.updateOptions({ dateWindow }));
  for (const chart of charts) chart.canvas.onkeydown = (event) => pressKey(chart, event, zoomTo);

  async function update(status) {
    if (status.time_ms - fetchedAt >= SAMPLE_EVERY_MS || status.time_ms - fetchedAt > status.coordinator.uptime_ms) {
      history = await get("history");
      fetchedAt = status.time_ms;
    }
    if (!node.isConnected) return;
    const speed = isSpeedKnown(status.fuzzers) ? status.fuzzers.executions_per_second : null;
    const present = { edges: status.edges, executions_per_second: speed, pending: status.inputs.pending };
    const past = history.samples.filter(([ms]) => ms < status.time_ms);
    for (const chart of charts) {
      const column = history.columns.indexOf(chart.column);
      const samples = [...past.map((sample) => [sample[0], sample[column]]), [status.time_ms, present[chart.column]]];
      const rows = (chart.isRate ? withGaps(samples) : samples).map(([ms, value]) => [new Date(ms), value]);
      const valueRange = [0, 1.1 * Math.max(LOWEST_CEILING, ...rows.map(([, value]) => value))];
      chart.graph ??= draw(chart, rows, (from, to) => zoomTo(chart.graph.isZoomed("x") ? [from, to] : null));
      chart.graph.updateOptions({ file: rows, valueRange });
    }
  }

  return { node, update, close: () => charts.forEach((chart) => chart.graph?.destroy()) };
}
