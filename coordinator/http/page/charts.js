// Coverage, speed and backlog over time. Drag across one to zoom them all; double-click to zoom out.
import { card, count, element, exact, get, moment } from "./parts.js";

const SAMPLE_EVERY_MS = 10000;
const LOWEST_CEILING = 10; // so that a backlog of one does not look like a wall
const CHARTS = [
  { title: "Coverage", column: "edges", unit: "edges", colour: "#2f6fdb" },
  { title: "Speed", column: "executions_per_second", unit: "executions/s", colour: "#1a9a5c" },
  { title: "Backlog", column: "pending", unit: "inputs waiting", colour: "#e8890c" },
];

// The reading beside each title does the legend's job, without the inline styles that the page forbids.
Dygraph.PLUGINS = Dygraph.PLUGINS.filter((plugin) => plugin !== Dygraph.Plugins.Legend);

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
    highlightCallback: (event, ms, [point]) => (chart.reading.textContent = `${exact(point.yval)} at ${moment(ms)}`),
    unhighlightCallback: () => (chart.reading.textContent = chart.unit),
    zoomCallback: onZoom,
  });
}

export function chartsPanel() {
  const charts = CHARTS.map((chart) => ({ ...chart, canvas: element("div.chart"), reading: element("small", chart.unit) }));
  const node = element("div.charts", charts.map((chart) => card([chart.title, chart.reading], chart.canvas)));
  let history = null;
  let fetchedAt = 0;

  function zoomAll(source, from, to) {
    const dateWindow = source.graph.isZoomed("x") ? [from, to] : null;
    for (const chart of charts) if (chart !== source) chart.graph.updateOptions({ dateWindow });
  }

  async function update(status) {
    if (status.time_ms - fetchedAt >= SAMPLE_EVERY_MS || !history) {
      history = await get("history");
      fetchedAt = status.time_ms;
    }
    if (!node.isConnected) return;
    const present = { edges: status.edges, executions_per_second: status.fuzzers.executions_per_second, pending: status.inputs.pending };
    const past = history.samples.filter(([ms]) => ms < status.time_ms);
    for (const chart of charts) {
      const column = history.columns.indexOf(chart.column);
      const rows = past.map((sample) => [new Date(sample[0]), sample[column]]);
      rows.push([new Date(status.time_ms), present[chart.column]]);
      const valueRange = [0, 1.1 * Math.max(LOWEST_CEILING, ...rows.map(([, value]) => value))];
      chart.graph ??= draw(chart, rows, (from, to) => zoomAll(chart, from, to));
      chart.graph.updateOptions({ file: rows, valueRange });
    }
  }

  return { node, update, close: () => charts.forEach((chart) => chart.graph?.destroy()) };
}
