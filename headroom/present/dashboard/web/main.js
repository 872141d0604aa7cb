// Keeps the page in step with the view, and redraws only what a change touches.

const FILTERS = ["start", "end", "period", "basis", ...OWNERS];
// The width of the text on A4 or Letter paper.
const PRINT_WIDTH = 640;
const filtersOf = (view) => FILTERS.map((name) => view[name]);
const ledgerOf = remembered(filtersOf, (view) => addUp({ ...view, focus: null }));
const ofPeriod = remembered((view) => [filtersOf(view), view.focus], addUp);
const inFocus = (view) => (view.focus === null ? ledgerOf(view) : ofPeriod(view));
const onlyCores = ({ total }) => !total.gpu.allocated && total.core.allocated > 0;
// Unless the reader sorts it, the table goes by the first of these that it has.
const WASTES = Object.entries({ recoverable: jobs.recoverable, critical: jobs.critical, unused: jobs.cpu_efficiency })
  .flatMap(([name, values]) => (anyOf(values) ? name : []));
// What the reader chose, and what is shown for it: jobs without GPUs are shown in core-hours.
let chosen = {}, view = {};

function shownFor(wanted, ledger) {
  const unit = onlyCores(ledger) ? "core" : wanted.unit;
  const sort = [wanted.sort, ...WASTES, "allocated"].find((name) => name && hasColumn(name, unit));
  const focus = ledger.periods.some(({ name }) => name === wanted.focus) ? wanted.focus : null;
  return { ...wanted, unit, focus, sort };
}

/** Shows the units and the sections that these jobs have something for. */
function arrange(view, ledger) {
  const { total } = ledger, unit = UNITS[view.unit], onCores = unit === UNITS.core;
  for (const button of byId("units").children) {
    const { hours } = UNITS[button.value];
    button.setAttribute("aria-pressed", button.value === view.unit);
    button.disabled = button.value !== view.unit && !total[hours].allocated;
    button.title = button.disabled && hours === "rgu" && total.withoutRgu ? "These GPU models have no RGU value. Set gpu_model or gpus in the config." : "";
  }
  byId("tiles").hidden = !total[onCores ? "core" : "gpu"].allocated;
  byId("recoverable").hidden = onCores || !(total.recoverable.recoverable > 0);
  for (const id of ["ledger", "owners"]) byId(id).hidden = !total[unit.hours].allocated;
}

function show(next, typing) {
  const ledger = ledgerOf(next), before = view;
  view = shownFor(next, ledger);
  chosen = { ...next, focus: view.focus };
  const changed = (...names) => names.some((name) => view[name] !== before[name]);
  if (changed(...FILTERS)) fillForm(view, typing);
  if (changed(...FILTERS, "unit")) {
    arrange(view, ledger);
    drawValues(shownPeriods(ledger.periods, UNITS[view.unit]), UNITS[view.unit]);
  }
  if (changed(...FILTERS, "unit", "focus")) {
    drawSummary(view, inFocus(view));
    drawRankings(view, inFocus(view));
    drawCharts(view, ledger);
    for (const row of byId("periods").tBodies[0].rows) row.querySelector("button").setAttribute("aria-pressed", row.dataset.key === view.focus);
  }
  if (changed(...FILTERS, "unit", "focus", "search", "sort", "order", "page")) drawTable(view, inFocus(view));
  if (changed("job", "attempt")) drawJob(view);
}

/** Any change leaves the job in the address, whether it was open or unknown. */
function change(changes, typing) {
  show({ ...chosen, job: null, attempt: DEFAULTS.attempt, ...changes }, typing);
  putInUrl(chosen);
}

form.onchange = ({ target }) => change({ ...viewInForm(), page: "1" }, target);
// A date that was left empty or half typed shows the one that applies.
form.addEventListener("focusout", () => fillForm(view));
byId("reset").onclick = () => {
  fillForm(DEFAULTS);
  change(DEFAULTS);
};
for (const button of byId("units").children) button.onclick = () => change({ unit: button.value });
byId("clear-focus").onclick = () => {
  change({ focus: null, page: "1" });
  byId("scope").focus();
};
byId("search").oninput = ({ target }) => change({ search: target.value, page: "1" });
byId("export").onclick = () => exportJobs(listedJobs(view, inFocus(view)));
byId("close").onclick = () => dialog.close();
dialog.onclose = () => !dialog.open && jobIn(view) !== undefined && change({});
addEventListener("popstate", () => show(viewInUrl()));

// A chart does not follow the paper's width by itself.
const resizeCharts = (width) => document.querySelectorAll(".js-plotly-plot").forEach((chart) => (
  chart.offsetParent && Plotly.relayout(chart, width ? { width, height: chart.clientHeight } : { width: null, height: null, autosize: true })));
addEventListener("beforeprint", () => resizeCharts(PRINT_WIDTH));
addEventListener("afterprint", () => resizeCharts(null));

drawTableHead();
if (jobs.user.labels.length === 1) byId("most-recoverable").hidden = true;
byId("clusters-over-time").hidden = new Set(jobs.cluster.codes).size < 2;
byId("loading").hidden = true;
byId("app").hidden = false;
show(viewInUrl());
