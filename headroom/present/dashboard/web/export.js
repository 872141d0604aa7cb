// The table's jobs as CSV, written as io/csv.py writes a table.

// Where a spreadsheet would run a cell.
const FORMULA = new RegExp(facts.formula, "g");

function csvCell(value) {
  if (typeof value === "number") return Number.isFinite(value) ? String(value) : "";
  const text = value.replace(FORMULA, "'");
  return /[",;\t\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

function csvOf(listed) {
  const utc = (seconds) => (Number.isNaN(seconds) ? "" : new Date(Math.round(1000 * seconds)).toISOString().replace(".000", ""));
  // Shares are stored to seven digits.
  const sevenDigits = (value) => Number(value.toPrecision(7));
  const labels = (...names) => Object.fromEntries(names.map((name) => [name, jobs[name].at]));
  const amounts = (hours) => Object.fromEntries(Object.entries(AMOUNTS).map(([name, amount]) => [
    `${name === "critical" ? "critical_waste" : name}_${hours}_hours`, (job) => sevenDigits(amount(job, { hours, factor: 1 })),
  ]));
  const columns = {
    ...labels("job_id", "cluster", "user", "account", "name", "state"),
    submit: (job) => utc(jobs.submit[job]),
    start: (job) => utc(jobs.start[job]),
    end: (job) => utc(endOf(job)),
    gpus: (job) => jobs.gpus[job],
    ...labels("gpu_model"),
    ...amounts("gpu"),
    ...amounts("rgu"),
    critical_waste_cost: (job) => sevenDigits(AMOUNTS.critical(job, UNITS.money)),
    waste_metric: () => facts.metric,
    ...Object.fromEntries(Object.keys(MEANS).map((metric) => [`${metric}_mean`, (job) => sevenDigits(jobs[metric][job])])),
    occupancy_band: jobs.band.at,
    top_advice: jobs.advice.at,
    all_advice: (job) => titlesOf(job).join(" | "),
    ...Object.fromEntries(["recoverable", ...Object.keys(RECOVERABLE)].map((part) => [`${part}_gpu_hours`, (job) => sevenDigits(recoverableOf(job, part))])),
    ...Object.fromEntries(["recoverable_coverage", "core_hours", "cpu_efficiency", "memory_efficiency"].map((name) => [name, (job) => sevenDigits(jobs[name][job])])),
    ...labels("partition"),
    currency: () => UNITS.money.name,
    ...(facts.synthetic && { synthetic: () => "True" }),
  };
  const values = Object.values(columns);
  const lines = listed.map((job) => values.map((value) => csvCell(value(job))).join(","));
  return [Object.keys(columns).join(","), ...lines, ""].join("\n");
}

function exportJobs(listed) {
  const href = URL.createObjectURL(new Blob([csvOf(listed)], { type: "text/csv" }));
  element("a", { href, download: `${facts.name}-jobs.csv` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
