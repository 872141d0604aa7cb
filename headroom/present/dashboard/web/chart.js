// Period by period: the charts of recoverable hours, of use and of clusters, and the values as a table.

const PLOT_CONFIG = { displayModeBar: false, responsive: true, doubleClick: false, showTips: false };
const LINES = {
  sm_occupancy: { color: colour("ink"), dash: "solid", symbol: "circle" },
  gpu_util: { color: colour("muted"), dash: "dot", symbol: "diamond" },
};
// With more periods than this, as after one record from 1970, the empty ones are left out.
const MAX_PERIODS = 400;
// Okabe and Ito's, with those that mean use and waste last. More clusters than these are hatched too.
const CLUSTER_COLOURS = [colour("green"), colour("orange"), "#CC79A7", colour("sky"), "#F0E442", colour("ink"), colour("blue"), colour("vermilion")];
const LEAST_SLOTS = 4;
// With more partial periods than this, the caption names the latest.
const MAX_NAMED = 6;

/** Plotly reads some HTML in its labels. */
const plain = (text) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");

function plotLayout(more) {
  const font = { family: getComputedStyle(document.body).fontFamily, size: 12, color: colour("muted") };
  const hoverlabel = { bgcolor: "#fff", bordercolor: colour("line"), font: { ...font, color: colour("ink") }, namelength: -1 };
  return { font, hoverlabel, showlegend: false, dragmode: false, ...more };
}

/** From the first period with a job to the last. */
function shownPeriods(periods, unit) {
  const filled = (period) => period.totals.count(unit) > 0;
  const dated = periods.filter(({ name }) => name !== UNDATED);
  const span = dated.slice(dated.findIndex(filled), dated.findLastIndex(filled) + 1);
  return [...(span.length > MAX_PERIODS ? span.filter(filled) : span), ...periods.slice(dated.length).filter(filled)];
}

const toggleFocus = (name) => change({ focus: view.focus === name ? null : name, page: "1" });

function drawValues(periods, unit) {
  const amounts = { allocated: "Allocated", ...unit.parts };
  const [recoverable, means] = unit === UNITS.core ? [{}, {}] : [{ recoverable: "Recoverable GPU-hours", ...RECOVERABLE }, MEANS];
  const line = ({ name, first, last, days, length, partial, totals }) => element("tr", { "data-key": name },
    element("th", { scope: "row" }, link(name, () => toggleFocus(name), { title: "Focus on this period" })),
    element("td", {}, first ? dayRange(first, last) : UNKNOWN),
    numberCell("days_covered", days ?? NaN, () => (first ? (partial ? `partial: ${extentOf({ days, length })}` : "whole") : UNKNOWN)),
    numberCell("jobs", totals.count(unit), whole),
    Object.keys(recoverable).map((part) => numberCell(part, totals.recoverable[part], bounded(exact, totals.recoverable.coverage))),
    Object.keys(amounts).map((part) => numberCell(part, totals.amounts(unit)[part], unit.exact)),
    Object.keys(means).map((metric) => numberCell(metric, totals[metric].value, percent)));
  const labels = ["Covered", "Jobs", ...[recoverable, amounts, means].flatMap(Object.values)];
  byId("periods").replaceChildren(
    element("caption", {}, `The allocation and its parts are in ${unit.name}.`),
    head(heading("Period"), heading("Days"), labels.map((label) => heading(label, "number"))),
    element("tbody", {}, periods.map(line)));
}

/** A line through the whole periods, or for the `partial` ones open marks that no line joins. */
function lineTrace(periods, metric, partial) {
  const { color, dash, symbol } = LINES[metric];
  const y = periods.map((period) => (Boolean(period.partial) === partial ? period.totals[metric].value : NaN));
  return {
    type: "scatter", mode: partial ? "markers" : "lines+markers", yaxis: "y2", cliponaxis: false, x: periods.map(({ name }) => name), y,
    line: { color, dash, width: 2 },
    marker: {
      color: partial ? "#fff" : color, symbol, size: periods.length > 60 ? 4 : 9,
      line: { color: partial ? color : "#fff", width: periods.length > 60 && !partial ? 0 : 1.5 },
    },
    hovertemplate: `${MEANS[metric]}: %{y:.1%}<extra></extra>`,
  };
}

function partialWords(view, periods) {
  const partial = periods.filter((period) => period.partial);
  if (!partial.length) return "";
  const named = partial.slice(-MAX_NAMED).map((period) => `${period.name} (${extentOf(period)})`);
  if (partial.length > MAX_NAMED) named.push(plural(partial.length - MAX_NAMED, `earlier ${view.period}`));
  const outside = partial.some(({ days, totals }) => days === 0 && totals.count(UNITS[view.unit]))
    ? " Days that the records do not cover show only the jobs that reach into them, and readings missing there are no sign of a gap in monitoring." : "";
  return `${new Intl.ListFormat("en-GB").format(named)} ${partial.length === 1 ? "is" : "are"} partial, and drawn pale. `
    + `A partial ${view.period} cannot be compared with a whole one.${outside}`;
}

/** Tells how far along the plot a click or tap was. Plotly's own event does not count a tap once. */
function onPress(down, act) {
  if (down.button || !down.target.matches(".nsewdrag")) return;
  const { left, width } = down.target.getBoundingClientRect();
  window.onpointercancel = window.onpointerup = (up) => {
    window.onpointercancel = window.onpointerup = null;
    const still = Math.hypot(up.clientX - down.clientX, up.clientY - down.clientY) < 8;
    if (up.type === "pointerup" && still) act((down.clientX - left) / width);
  };
}

/** One layer of the bars: its `values` in each period, and how it looks in the chart and the legend. */
function layerOf(part, label, values) {
  const pattern = part === "missing" ? { shape: "/", size: 6, solidity: 0.15, bgcolor: colour(part), fgcolor: colour("grey") } : {};
  return { label, values, marker: { color: colour(part), pattern }, key: swatch(part) };
}

/** Stacks the layers, with `total` on top as text to hover over. A click on a bar focuses on its period. */
function drawBars(chart, periods, unit, total, layers, means = []) {
  const x = periods.map(({ name }) => name);
  const opacity = periods.map(({ name, partial }) => (view.focus === null || name === view.focus ? 1 : 0.3) * (partial ? 0.5 : 1));
  const trace = ({ label, values, formats }, hovertemplate) => ({
    x, y: values.map((value) => value || 0), name: plain(label), hovertemplate,
    customdata: values.map((value, n) => plain(`${label}: ${(formats?.[n] ?? unit.exact)(value)}`)),
  });
  const traces = [
    { ...trace(total, "<b>%{customdata}</b><extra></extra>"), type: "scatter", mode: "markers", marker: { opacity: 0 } },
    ...layers.map((layer) => ({ ...trace(layer, "%{customdata}<extra></extra>"), type: "bar", marker: { ...layer.marker, opacity } })),
    ...[false, true].flatMap((partial) => means.map((metric) => lineTrace(periods, metric, partial))),
  ];
  chart.previousElementSibling.replaceChildren(
    ...layers.map(({ key, label }) => element("li", {}, key, label)),
    ...means.map((metric) => element("li", {}, swatch(`line ${LINES[metric].dash}`), MEANS[metric])));

  const spare = Math.max(0, LEAST_SLOTS - periods.length) / 2 + 0.5;
  const axis = { fixedrange: true, automargin: true, zeroline: false };
  const layout = plotLayout({
    barmode: "stack", bargap: 0.25, hovermode: "x unified", margin: { l: 10, r: 10, t: 14, b: 28 },
    xaxis: {
      ...axis, type: "category", categoryarray: x, showspikes: false, tickangle: 0,
      range: [-spare, periods.length - 1 + spare], linecolor: colour("grey"),
      labelalias: Object.fromEntries(periods.filter(({ partial }) => partial).map(({ name }) => [name, `${name}<br>partial`])),
      dtick: Math.ceil((periods.length + 2 * spare - 1) / Math.max(2, Math.floor((chart.clientWidth - 100) / 85))), tick0: 0,
    },
    yaxis: { ...axis, title: { text: plain(capital(unit.name)), standoff: 8 }, rangemode: "tozero", gridcolor: "#eceff1", exponentformat: "none", separatethousands: true },
    yaxis2: { ...axis, overlaying: "y", side: "right", range: [0, 1], tickmode: "linear", dtick: 0.25, tickformat: ".0%", showgrid: false },
  });
  Plotly.react(chart, traces, layout, PLOT_CONFIG);
  chart.onpointerdown = (down) => onPress(down, (along) => {
    const [left, right] = layout.xaxis.range, period = periods[Math.round(left + along * (right - left))];
    if (period) toggleFocus(period.name);
  });
}

function drawRecoverable(view, periods) {
  const amounts = periods.map(({ totals }) => totals.recoverable), of = (part) => amounts.map((each) => each[part]);
  const total = { label: "Recoverable", values: of("recoverable"), formats: amounts.map(({ coverage }) => bounded(exact, coverage)) };
  const unknown = total.values.filter(Number.isNaN).length;
  byId("recoverable-caption").textContent = unknown ? `They are unknown, and have no bar, in ${plural(unknown, view.period)}.` : "";
  drawBars(byId("recoverable-chart"), periods, UNITS.gpu, total, Object.entries(RECOVERABLE).map(([part, label]) => layerOf(part, label, of(part))));
}

function drawUse(view, periods, total, allocated) {
  const unit = UNITS[view.unit], amounts = periods.map(({ totals }) => totals.amounts(unit));
  const metrics = unit === UNITS.core ? [] : Object.keys(MEANS), means = metrics.filter((metric) => total[metric].gpu);
  const lacking = metrics.filter((metric) => !means.includes(metric) && metric !== facts.metric);
  byId("ledger-title").textContent = `${unit.subject} allocated against used`;
  byId("ledger-caption").replaceChildren(
    view.basis === "submit"
      ? `Each job counts whole in the ${view.period} of its submission. `
      : `Each job is divided over the ${view.period}s in which it ran. `,
    element("span", { class: "screen-only" }, "Click a bar to narrow the totals and the jobs to it. "),
    ...lacking.map((metric) => `For a line of ${facts.metric_names[metric]}, collect ${facts.needs[metric]}. `));
  const layers = Object.entries(unit.parts).map(([part, label]) => layerOf(part, label, amounts.map((each) => each[part])));
  drawBars(byId("chart"), periods, unit, allocated, layers, means);
}

/** A cluster keeps its colour under every filter. */
function drawClusters(view, periods, allocated) {
  const unit = UNITS[view.unit];
  const layers = jobs.cluster.labels.map((name, code) => {
    const color = code ? CLUSTER_COLOURS[(code - 1) % CLUSTER_COLOURS.length] : colour("grey"), hatched = code > CLUSTER_COLOURS.length;
    const background = hatched ? `repeating-linear-gradient(135deg, ${color} 0 3px, #fff 3px 4px)` : color;
    return {
      label: name || "(unknown)", values: periods.map(({ clusters }) => unit.factor * (clusters[code]?.[unit.hours] ?? 0)),
      marker: { color, pattern: hatched ? { shape: "/", fillmode: "overlay", fgcolor: "#fff" } : {} },
      key: element("span", { class: "swatch", style: `background:${background}` }),
    };
  });
  byId("cluster-chart-title").textContent = `${unit.subject} allocated by cluster and ${view.period}`;
  drawBars(byId("cluster-chart"), periods, unit, allocated, layers.filter(({ values }) => anyOf(values)));
}

/** The charts keep every period, so that the focus can move to another. */
function drawCharts(view, { periods: all, total }) {
  const unit = UNITS[view.unit], periods = shownPeriods(all, unit), isShown = (id) => byId(id).offsetParent;
  const allocated = { label: "Allocated", values: periods.map(({ totals }) => totals.amounts(unit).allocated) };
  byId("partial").textContent = partialWords(view, periods);
  byId("partial").hidden = !periods.some(({ partial }) => partial);
  if (isShown("recoverable")) drawRecoverable(view, periods);
  if (isShown("ledger")) drawUse(view, periods, total, allocated);
  if (isShown("clusters-over-time")) drawClusters(view, periods, allocated);
}
