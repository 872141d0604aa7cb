// The job table: one page of the jobs under the filters, the focus and the search.

const PAGE_ROWS = 15;

const HOURS = { gpu: jobs.gpu_hours, rgu: jobs.rgu_hours, core: jobs.core_hours };
const allocatedTo = (job, unit) => unit.factor * HOURS[unit.hours][job];
const ifMeasured = (job, value) => (jobs.measured[job] > 0 ? value : NaN);
/** A job's recoverable GPU-hours, or one part of them. */
const recoverableOf = (job, part = "recoverable") => (jobs.gpu_hours[job] === 0 ? 0 : jobs.gpu_hours[job] * jobs[part][job]);
/** Each of a job's amounts, in a unit. What it requested is what it would hold by its time limit. */
const AMOUNTS = {
  requested: (job, unit) => (jobs.elapsed_s[job] > 0 ? (allocatedTo(job, unit) * jobs.timelimit_s[job]) / jobs.elapsed_s[job] : NaN),
  allocated: allocatedTo,
  used: (job, unit) => allocatedTo(job, unit) * (unit === UNITS.core ? jobs.cpu_efficiency[job] : ifMeasured(job, jobs.used[job])),
  critical: (job, unit) => ifMeasured(job, allocatedTo(job, unit) * jobs.critical[job]),
};
const unusedCores = (job) => jobs.core_hours[job] * Math.max(0, 1 - jobs.cpu_efficiency[job]);
const titlesOf = (job) => advice.rowsOf(job).map(advice.title.at);
const endOf = (job) => (jobs.ended[job] ? jobs.until[job] : NaN);
const bandOf = (job) => (jobs.band.codes[job] ? [swatch(`band-${jobs.band.at(job)}`), jobs.band.at(job).replaceAll("_", " ")] : UNKNOWN);
const nameOf = (job) => (jobs.name.at(job) === jobs.job_id.at(job) ? "" : jobs.name.at(job));
const stateOf = (job) => jobs.state.at(job).toLowerCase().replaceAll("_", " ");
const second = (text) => element("span", { class: "second", title: text }, text);

// A column has a `key` to sort by, which is NaN for unknown, and the content of a job's `cell`.
// Some are `only` for GPUs or for cores.
const labelColumn = (label, name, cell = (job) => jobs[name].at(job) || UNKNOWN) => (
  { label, order: "ascending", key: (job) => jobs[name].codes[job] || NaN, cell });
const timeColumn = (label, key) => (
  { label, key, kind: "minor", cell: (job) => { const [day, time = ""] = localTime(key(job)).split(" "); return [day, second(time)]; } });
const amountColumn = (label, key) => ({ label, key, kind: "number", cell: (job, unit, format) => format(key(job, unit)) });

const COLUMNS = {
  job: labelColumn("Job", "job_id", (job) => [element("button", { type: "button", class: "link" }, jobs.job_id.at(job)), second(nameOf(job))]),
  user: labelColumn("User", "user", (job) => [jobs.user.at(job) || UNKNOWN, second(jobs.account.at(job))]),
  submit: timeColumn("Submit", (job) => jobs.submit[job]),
  start: timeColumn("Start", (job) => jobs.start[job]),
  end: timeColumn("End", endOf),
  state: { ...labelColumn("State", "state", (job) => stateOf(job) || UNKNOWN), kind: "minor" },
  recoverable: {
    label: "Recoverable", note: "GPU-hours", only: "gpus", kind: "number", key: (job) => recoverableOf(job),
    cell: (job) => bounded(brief, jobs.recoverable_coverage[job])(recoverableOf(job)),
  },
  unused: { ...amountColumn("Unused", unusedCores), only: "cores" },
  requested: { ...amountColumn("Requested", AMOUNTS.requested), kind: "number minor" },
  allocated: amountColumn("Allocated", AMOUNTS.allocated),
  used: { ...amountColumn("Used", AMOUNTS.used), kind: "number minor" },
  critical: { ...amountColumn("Critical waste", AMOUNTS.critical), only: "gpus" },
  band: { label: "Occupancy band", only: "gpus", kind: "minor", order: "ascending", key: (job) => jobs.sm_occupancy[job], cell: bandOf },
  memory: { label: "Memory efficiency", only: "cores", kind: "number", key: (job) => jobs.memory_efficiency[job], cell: (job) => percent(jobs.memory_efficiency[job]) },
  advice: labelColumn("Top advice", "advice", (job) => [jobs.advice.at(job), advice.rows[job] > 1 && second(`also: ${titlesOf(job).slice(1).join("; ")}`)]),
};
const hasColumn = (name, unit) => COLUMNS[name].only !== (unit === "core" ? "gpus" : "cores");

/** Remembers the last result of `compute`, and reuses it while the key stays the same. */
function remembered(keyOf, compute) {
  let key, result;
  return (view) => {
    const wanted = JSON.stringify(keyOf(view));
    if (wanted !== key) [key, result] = [wanted, compute(view)];
    return result;
  };
}

/** Every job in the table's order. Unknown comes last either way. */
const sortedJobs = remembered((view) => [view.sort, view.order, UNITS[view.unit].hours], (view) => {
  const sign = view.order === "ascending" ? 1 : -1, { key } = COLUMNS[view.sort], unit = UNITS[view.unit];
  const keys = new Float64Array(JOBS).map((_, job) => sign * key(job, unit)).map((value) => (Number.isNaN(value) ? Number.MAX_VALUE : value));
  return Array.from(keys.keys()).sort((a, b) => keys[a] - keys[b]);
});

/** For each job, whether every word of the search is in one of its texts, or in the title of any of its advice. */
const foundJobs = remembered((view) => view.search, (view) => {
  const found = new Uint8Array(JOBS).fill(1);
  for (const word of view.search.toLowerCase().split(/\s+/).filter(Boolean)) {
    const hit = new Uint8Array(JOBS);
    const matching = ({ labels }) => labels.map((label) => label.toLowerCase().includes(word));
    for (const name of ["job_id", "name", "user", "account", "cluster", "partition", "state", "gpu_model", "band"]) {
      const { codes } = jobs[name], matches = matching(jobs[name]);
      for (let job = 0; job < JOBS; job++) if (matches[codes[job]]) hit[job] = 1;
    }
    const titles = matching(advice.title);
    for (let job = 0; job < JOBS; job++) {
      for (let row = advice.starts[job]; row < advice.starts[job + 1]; row++) if (titles[advice.title.codes[row]]) hit[job] = 1;
    }
    for (let job = 0; job < JOBS; job++) found[job] &= hit[job];
  }
  return found;
});

function listedJobs(view, { shares }) {
  const found = foundJobs(view);
  return sortedJobs(view).filter((job) => shares[job] > 0 && found[job]);
}

function drawTableHead() {
  const sortBy = (name) => change({
    sort: name, page: "1",
    order: view.sort !== name ? COLUMNS[name].order ?? "descending" : view.order === "ascending" ? "descending" : "ascending",
  });
  byId("jobs").tHead.append(element("tr", {}, Object.entries(COLUMNS).map(([name, { label, note, kind }]) => (
    element("th", { scope: "col", class: kind, "data-name": name }, link(label, () => sortBy(name)), note ? second(note) : false)))));
}

function drawTable(view, ledger) {
  const unit = UNITS[view.unit], listed = listedJobs(view, ledger), table = byId("jobs");
  const pages = Math.max(1, Math.ceil(listed.length / PAGE_ROWS)), page = Math.min(Number(view.page), pages);
  const first = (page - 1) * PAGE_ROWS, shown = listed.slice(first, first + PAGE_ROWS);
  const columns = Object.entries(COLUMNS).map(([name, column]) => ({ ...column, hidden: hasColumn(name, view.unit) ? undefined : "" }));
  for (const cell of table.tHead.rows[0].cells) {
    cell.ariaSort = cell.dataset.name === view.sort ? view.order : null;
    cell.hidden = !hasColumn(cell.dataset.name, view.unit);
  }
  const format = aligned(shown.flatMap((job) => [AMOUNTS.requested, AMOUNTS.allocated, AMOUNTS.used, unit === UNITS.core ? unusedCores : AMOUNTS.critical].map((amount) => amount(job, unit))), unit);
  table.hidden = !shown.length;
  table.tBodies[0].replaceChildren(...shown.map((job) => element("tr", { onclick: () => change(addressOf(job)) },
    columns.map(({ cell, kind, hidden }) => element("td", { class: kind, hidden }, cell(job, unit, format))))));

  byId("jobs-title").textContent = view.focus === null ? "Jobs" : view.focus === UNDATED ? "Undated jobs" : `Jobs of ${view.focus}`;
  byId("jobs-caption").textContent = `Whole jobs, in ${unit.name}; requested is the allocation up to the time limit. Times are in ${CLOCK}.`;
  const matching = view.search.trim() ? ` that match "${view.search.trim()}"` : "";
  byId("shown").textContent = shown.length
    ? `${whole(first + 1)} to ${whole(first + shown.length)} of ${plural(listed.length, "job")}${matching}` : `No jobs${matching}`;
  byId("export").disabled = !listed.length;
  if (byId("search").value !== view.search) byId("search").value = view.search;
  for (const [id, to] of [["previous", page - 1], ["next", page + 1]]) {
    byId(id).disabled = to < 1 || to > pages;
    byId(id).onclick = () => change({ page: String(to) });
  }
}
