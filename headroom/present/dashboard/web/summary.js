// The totals in words, tiles and rankings, and a sentence for whatever is missing.

const TOP_USERS = 10;
const BASES = { submit: "submission", execution: "execution" };
const UNPRICED = "on GPU models with no RGU value, which count only under the unit GPU-hours";
const SHARED_CARD = "readings are those of a whole card that other jobs used too";
const SLICE_FIX = facts.metric === "gpu_util"
  ? "A slice has no utilisation: set waste.metric to gr_engine_active or sm_occupancy."
  : "Collect it for each slice, with a job label or a device map.";

function scopeOf(view, ledger) {
  const { count, total } = ledger;
  const onGpus = total.jobs === count || total.gpu.known < total.jobs ? "" : `, of which ${whole(total.jobs)} ran on GPUs`;
  return [
    plural(count, "job") + onGpus,
    calendar.day.length && `${dayRange(view.start, view.end)} by ${BASES[view.basis]}`,
    ...OWNERS.map((name) => view[name] !== null && `${name} ${view[name] || "unknown"}`),
  ].filter(Boolean).join(" · ");
}

function* gapsOf(view, { count, total, undatedGpuJobs, allDates }, unit) {
  if (view.start > view.end) return yield "The start is after the end.";
  if (undatedGpuJobs) {
    const [time, field] = view.basis === "submit" ? ["submit", "Submit"] : ["start", "Start"];
    const other = jobs[view.basis === "submit" ? "start" : "submit"].some(Number.isFinite);
    const fix = `Export sacct's ${field}${other ? `, or set "Time of" to ${view.basis === "submit" ? "Execution" : "Submission"}` : ""}.`;
    const outcome = allDates ? `stand${undatedGpuJobs === 1 ? "s" : ""} as "${UNDATED}"` : `${undatedGpuJobs === 1 ? "is" : "are"} left out while dates are set`;
    yield `${plural(undatedGpuJobs, "job")} without a ${time} time ${outcome}. ${fix}`;
  }
  if (!count) return yield JOBS ? "No job matches these filters." : "The exports hold no job.";
  if (!total.jobs) return yield "None of these jobs ran on a GPU.";
  if (total.gpu.known < total.jobs) {
    yield `The GPU-hours of ${plural(total.jobs - total.gpu.known, "job")} are unknown, and in no total. Export sacct's Elapsed and AllocTRES, with gres/gpu tracked.`;
  }
  if (unit.hours === "rgu" && total.withoutRgu) {
    yield `${brief(total.withoutRgu)} GPU-hours are ${UNPRICED}. Set gpu_model or gpus in the config.`;
  }
  if (total.onSharedCards) yield `For ${plural(total.onSharedCards, "job")}, the ${SHARED_CARD}.`;
  if (total.unmeasuredSlices) {
    yield `${plural(total.unmeasuredSlices, "job")} on MIG slices ${total.unmeasuredSlices === 1 ? "has" : "have"} no data, as no reading of ${METRIC} is known to be of the slice. ${SLICE_FIX}`;
  }
  if (total.gpu.allocated && !total.gpu.measured) {
    const standIn = total.gpu_util.gpu ? " Or let utilisation stand in, with waste.metric: gpu_util in the config." : "";
    yield `None of this time is covered by readings of ${METRIC}, so use and waste are unknown. Collect ${facts.needs[facts.metric]}.${standIn}`;
  }
}

/** Why a unit shows no critical waste. */
function noWaste({ gpu }) {
  if (!gpu.measured) return `Unknown without readings of ${METRIC}.`;
  return gpu.critical > 0 ? `All jobs under ${THRESHOLD} are ${UNPRICED}.` : `No measured job has a mean ${METRIC} under ${THRESHOLD}.`;
}

function findingOf(total, unit) {
  const { allocated, used, missing, unused } = total.amounts(unit);
  if (!(used >= 0 && allocated > 0)) return "";
  const measured = missing > 0 ? `the measured ${percent(1 - missing / allocated, 0)} of their allocation` : "their allocation";
  const under = unused > 0 ? `Jobs under ${THRESHOLD} left ${withUnit(unused, unit)} unused in all.` : noWaste(total);
  return `Of ${measured}, these jobs used ${percent(used / (allocated - missing), 0)}, by ${METRIC}. ${under}`;
}

function drawTiles(total, unit) {
  const amounts = total.amounts(unit);
  const tile = (name, label, detail) => element("div", { class: "card" },
    element("dt", {}, name in PARTS && swatch(name), label),
    element("dd", { class: "amount", "data-name": name, "data-value": amounts[name] }, unit.brief(amounts[name])),
    element("dd", { class: "muted small" }, detail));
  const cost = total.amounts(UNITS.money).critical;
  const detail = (name) => {
    if (Number.isNaN(amounts[name])) return "unknown";
    const priced = name === "critical" && unit === UNITS.rgu && cost > 0;
    if (name === "missing") return `${percent(amounts.missing / amounts.allocated)} of the allocated`;
    const share = percent(amounts[name] / (amounts.allocated - amounts.missing));
    return `${share} of the measured${priced ? `, costing ${withUnit(cost, UNITS.money)}` : ""}`;
  };
  byId("tiles").replaceChildren(
    tile("allocated", "Allocated", unit === UNITS.money ? `at ${facts.price_text} an RGU-year` : unit.name),
    ...Object.entries(PARTS).map(([name, label]) => tile(name, label, detail(name))),
  );
}

/** A bar for each owner, with `parts` stacked. An owner's name filters the page by it. */
function ranking(kind, rows, parts, columns, unit) {
  const length = ({ amounts }) => parts.reduce((sum, part) => sum + (amounts[part] || 0), 0);
  const longest = Math.max(...rows.map(length)) || 1;
  const piece = (part, value) => element("span", {
    class: part, style: `width:${(100 * (value || 0)) / longest}%`, title: `${PARTS[part]}: ${unit.exact(value)}`,
  });
  const format = aligned(rows.flatMap(({ amounts }) => Object.keys(columns).map((name) => amounts[name])), unit);
  const line = (row) => element("tr", { "data-key": row.name },
    element("th", { scope: "row" }, link(row.name || "(unknown)", () => change({ [kind]: row.name, page: "1" }))),
    element("td", { class: "wide" }, element("div", { class: "stack" }, parts.map((part) => piece(part, row.amounts[part])))),
    Object.keys(columns).map((name) => numberCell(name, row.amounts[name], format)));
  return element("div", { class: "scroll" }, element("table", {},
    head(heading(capital(kind)), heading(capital(unit.name)), Object.values(columns).map((label) => heading(label, "number"))),
    element("tbody", {}, rows.map(line))));
}

function drawOwners(ledger, unit) {
  const ranked = (kind, by) => ledger[kind]
    .flatMap((totals, code) => ({ name: jobs[kind].labels[code], amounts: totals.amounts(unit) }))
    .sort((a, b) => (b.amounts[by] || 0) - (a.amounts[by] || 0));
  const columns = { allocated: "Allocated", used: PARTS.used, critical: PARTS.critical };
  byId("clusters-title").textContent = `${unit.subject} by cluster`;
  byId("clusters").replaceChildren(ranking("cluster", ranked("cluster", "allocated"), Object.keys(PARTS), columns, unit));
  if (jobs.cluster.labels.length === 1) byId("clusters").append(aside("No job names its cluster. Export sacct's Cluster."));

  const wasteful = ranked("user", "critical").filter(({ amounts }) => amounts.critical > 0);
  byId("users").replaceChildren(wasteful.length
    ? ranking("user", wasteful.slice(0, TOP_USERS), ["critical"], { critical: PARTS.critical, allocated: "Allocated" }, unit)
    : aside(noWaste(ledger.total)));
  if (wasteful.length > TOP_USERS) byId("users").append(aside(`The first ${TOP_USERS} of ${whole(wasteful.length)} users with any.`));
  if (jobs.user.labels.length === 1) byId("users").append(aside("No job names its user. Export sacct's User."));
}

function drawBands(bands, unit) {
  const hours = bands.map((totals) => totals[unit.hours] * unit.factor);
  const all = hours.reduce((sum, each) => sum + each), format = aligned(hours, unit);
  const line = (name, code) => element("tr", { "data-key": name },
    element("th", { scope: "row" }, swatch(`band-${name}`), name.replaceAll("_", " ")),
    element("td", { class: "wide" }, element("div", { class: "stack" },
      element("span", { class: "neutral", style: `width:${(100 * hours[code]) / Math.max(...hours)}%` }))),
    numberCell("allocated", hours[code], format),
    numberCell("share", hours[code] / all, percent));
  byId("bands-title").textContent = `${unit.subject} by occupancy band`;
  byId("bands").replaceChildren(all > 0
    ? element("div", { class: "scroll" }, element("table", {},
      head(heading("Band"), heading(capital(unit.name)), heading("Measured", "number"), heading("Share", "number")),
      element("tbody", {}, jobs.band.labels.map(line).slice(1))))
    : aside(bands.some(({ gpu }) => gpu > 0) ? `All jobs with a band are ${UNPRICED}.` : `None of this time has a band. Collect ${facts.needs.sm_occupancy}.`));
}

function drawSummary(view, ledger) {
  const unit = UNITS[view.unit];
  const anything = ledger.total[unit.hours].allocated > 0;
  byId("scope").textContent = scopeOf(view, ledger);
  byId("notes").replaceChildren(...[...gapsOf(view, ledger, unit)].map((sentence) => note(sentence)));
  byId("finding").textContent = findingOf(ledger.total, unit);
  for (const button of byId("units").children) button.setAttribute("aria-pressed", button.value === view.unit);
  for (const id of ["tiles", "ledger", "owners"]) byId(id).hidden = !anything;
  drawTiles(ledger.total, unit);
  drawOwners(ledger, unit);
  drawBands(ledger.bands, unit);
}
