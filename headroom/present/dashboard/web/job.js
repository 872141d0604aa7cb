// One job: its advice, and its GPUs over time and side by side.

const SAVED = { gpu_hours: "GPU-hours", core_hours: "core-hours", memory_gb_hours: "GB-hours of memory", requested_hours: "hours of time limit" };
const SPARED = {
  memory: `it needs the GPU's memory: it worked, and its peak was ${percent(facts.memory_allowance, 0)} of that memory or more`,
  excluded: "the config lists its user, account, partition or QOS under notices.exclude",
};
const MAX_GPU_ROWS = 512;
const GPU_METRICS = Object.keys(facts.metric_names).sort((a, b) => (a === "gpu_mem_util") - (b === "gpu_mem_util"));
const dialog = byId("job");

// These are most of the page's data, so they are unpacked when the first job is opened.
const jobDetails = remembered(() => 0, async () => {
  const [gpus, timelines] = await Promise.all([unpackByJob(packed.gpus), unpackByJob(packed.timelines)]);
  return { gpus, timelines: { ...timelines, firstValue: offsets(timelines.points) } };
});

/** A requeued job, or one id on two clusters, has several attempts. */
function attemptsOf(id) {
  const code = jobs.job_id.labels.indexOf(id), found = [];
  jobs.job_id.codes.forEach((each, job) => each === code && found.push(job));
  return found;
}

function addressOf(job) {
  const id = jobs.job_id.at(job);
  return { job: id, attempt: String(attemptsOf(id).indexOf(job) + 1) };
}

/** Where no job is known to have a GPU, one whose record does not say has none. */
const concernsGpus = (job) => holdsGpus(job) && (jobs.sampled[job] > 0 || anyOf(jobs.gpu_hours) || !holdsCores(job));
const jobIn = (view) => (view.job === null ? undefined : attemptsOf(view.job)[view.attempt - 1]);

function whyNoJob({ job, attempt }) {
  const { length } = attemptsOf(job);
  return length ? `Job ${job} has ${plural(length, "attempt")} on this page, and no attempt ${attempt}.`
    : `This page has no job ${job}. Check the id, or search the table for a part of it. The job may also be newer than the page.`;
}

const gpuName = (table, row) => `${table.node.at(row)} GPU ${table.gpu.at(row)}`;
const byNodeAndGpu = (table) => (a, b) => table.node.codes[a] - table.node.codes[b] || table.gpu.codes[a] - table.gpu.codes[b];

function recoverableFacts(job) {
  const hours = (part) => withUnit(recoverableOf(job, part), UNITS.gpu);
  const least = recoverableOf(job) >= 0 && isLowerBound(jobs.recoverable_coverage[job]) ? "at least " : "";
  return { Recoverable: least + hours(), ...Object.fromEntries(Object.entries(RECOVERABLE).map(([part, label]) => [label, hours(part)])) };
}

function drawFacts(job, unit) {
  const some = (name, noun) => jobs[name][job] > 0 && plural(jobs[name][job], noun);
  const model = jobs.gpu_model.at(job) && ` (${jobs.gpu_model.at(job)})`;
  byId("job-title").textContent = [`Job ${jobs.job_id.at(job)}`, nameOf(job)].filter(Boolean).join(": ");
  byId("job-about").textContent = [
    facts.synthetic && "Synthetic data",
    stateOf(job), ...["user", "account", "cluster", "partition"].map((name) => jobs[name].at(job)),
    some("nodes", "node"), some("gpus", "GPU") && some("gpus", "GPU") + model, some("cpus", "CPU"),
  ].filter(Boolean).join(" · ");
  const onGpus = concernsGpus(job) && {
    ...recoverableFacts(job),
    Requested: withUnit(AMOUNTS.requested(job, unit), unit),
    Allocated: withUnit(AMOUNTS.allocated(job, unit), unit),
    Used: withUnit(AMOUNTS.used(job, unit), unit),
    "Critical waste": withUnit(AMOUNTS.critical(job, unit), unit),
    "No data": percent(1 - jobs.measured[job], 0),
    ...Object.fromEntries(Object.entries(MEANS).map(([metric, label]) => [label, percent(jobs[metric][job])])),
  };
  const values = {
    ...onGpus,
    Submit: localTime(jobs.submit[job]),
    Start: localTime(jobs.start[job]),
    End: localTime(endOf(job)),
    Elapsed: duration(jobs.elapsed_s[job]) + (jobs.timelimit_s[job] > 0 ? ` of ${duration(jobs.timelimit_s[job])}` : ""),
    "Core-hours": brief(jobs.core_hours[job]),
    "CPU efficiency": percent(jobs.cpu_efficiency[job]),
    "Memory efficiency": percent(jobs.memory_efficiency[job]),
  };
  byId("job-facts").replaceChildren(...Object.entries(values).map(([label, value]) => (
    element("div", {}, element("dt", {}, label), element("dd", {}, value)))));
}

function drawJobNotes(job) {
  const doubtful = jobs.doubtful.at(job);
  byId("job-notes").replaceChildren(...[
    doubtful && `Doubtful values: ${doubtful.replaceAll(" ", ", ")}. Impossible ones count as unknown, and advice that rests on them is withheld.`,
    jobs.spared.at(job) && `This job is under ${THRESHOLD}, but is spared from notices because ${SPARED[jobs.spared.at(job)]}. Its hours still count in the totals.`,
    jobs.card_shared[job] && `This job's ${SHARED_CARD}.`,
    jobs.is_mig[job] && !(jobs.measured[job] > 0) && `This job ran on a MIG slice, and no reading of ${METRIC} is known to be of that slice. ${SLICE_FIX}`,
  ].filter(Boolean).map((sentence) => note(sentence)));
}

function drawAdvice(job) {
  const items = advice.rowsOf(job).map((row) => {
    const hours = advice.saveable_hours[row], unit = advice.unit.at(row);
    return element("div", { class: "note" },
      element("p", {}, element("strong", {}, advice.title.at(row)), hours > 0 && ` · could save ${brief(hours)} ${SAVED[unit] ?? unit}`),
      element("p", {}, advice.evidence.at(row)),
      element("p", {}, advice.action.at(row)));
  });
  byId("job-advice").replaceChildren(...(items.length ? items : [aside("Nothing was found in what was measured of this job.")]));
}

function whyNoGpus(job) {
  if (jobs.sampled[job]) return "This page holds no activity of this job's single GPUs. features.parquet has what was sampled, and dashboard.max_gpus in the config makes room for more here.";
  if (jobs.is_mig[job]) return "This job has no samples that are known to be of its own MIG slice.";
  return `This job has no samples that are known to be of its own GPUs. Collect ${facts.fields.gpu_util} for each GPU, and list the files under telemetry in the config.`;
}

function drawGpus(job, gpus, hasTimeline) {
  const rows = gpus.rowsOf(job).sort(byNodeAndGpu(gpus));
  const metrics = GPU_METRICS.filter((metric) => rows.some((row) => gpus[metric]?.[row] >= 0));
  if (!metrics.length) return byId("job-gpus").replaceChildren(aside(whyNoGpus(job)));
  const crowded = rows.length > MAX_GPU_ROWS;
  if (crowded) rows.sort((a, b) => (gpus[metrics[0]][a] || 0) - (gpus[metrics[0]][b] || 0));
  const meter = (share) => element("td", {}, element("div", { class: "meter" }, percent(share, 0),
    element("div", { class: "stack track" }, element("span", { class: "used", style: `width:${100 * share || 0}%` }))));
  const table = element("table", {},
    head(heading("GPU"), metrics.map((metric) => heading(`${metric === "gpu_mem_util" ? "Peak" : "Mean"} ${facts.metric_names[metric]}`))),
    element("tbody", {}, rows.slice(0, MAX_GPU_ROWS).map((row) => element("tr", {},
      element("th", { scope: "row" }, gpuName(gpus, row)), metrics.map((metric) => meter(gpus[metric][row]))))));
  const remarks = [
    "To the nearest percent.",
    crowded && `The ${MAX_GPU_ROWS} idlest of ${whole(rows.length)} GPUs.`,
    rows.length < jobs.gpus[job] && `Only ${whole(rows.length)} of its ${whole(jobs.gpus[job])} GPUs have samples.`,
    !hasTimeline && "Only the costliest jobs are shown over time; dashboard.timelines in the config says how many.",
  ];
  byId("job-gpus").replaceChildren(
    element("div", { class: "scroll", tabindex: 0, role: "region", "aria-label": "GPUs side by side" }, table),
    aside(remarks.filter(Boolean).join(" ")));
}

function drawTimeline(job, lines, metric) {
  const rows = lines.rowsOf(job).filter((row) => lines.metric.at(row) === metric).sort(byNodeAndGpu(lines));
  const step = lines.step_s[rows[0]], points = lines.points[rows[0]], span = step * points;
  const [size, word] = span > 10800 ? [3600, "Hours"] : span > 180 ? [60, "Minutes"] : [1, "Seconds"];
  const name = capital(facts.metric_names[metric]);
  for (const button of byId("job-metrics").children) button.setAttribute("aria-pressed", button.value === metric);
  const some = rows.length < jobs.sampled[job] ? ` Of ${whole(jobs.sampled[job])} GPUs, ${rows.length} are shown, from the idlest to the busiest.` : "";
  byId("timeline-caption").textContent = `${name}, as means over ${duration(step)}. Grey has no samples.${some}`;
  byId("timeline").style.height = `${Math.max(150, 60 + 17 * rows.length)}px`;
  const trace = {
    type: "heatmap", x0: (lines.first_s[rows[0]] + step / 2) / size, dx: step / size,
    y: rows.map((row) => plain(gpuName(lines, row))),
    z: rows.map((row) => Array.from(lines.values.subarray(lines.firstValue[row], lines.firstValue[row + 1]), (value) => (value >= 0 ? value : null))),
    zmin: 0, zmax: 1, ygap: 1, hoverongaps: false,
    colorscale: [[0, "#fff3d6"], [0.15, colour("idle")], [0.4, colour("sky")], [0.7, colour("blue")], [1, "#03304d"]],
    colorbar: { thickness: 10, outlinewidth: 0, tickformat: ".0%", dtick: 0.5, xpad: 4, ypad: 0 },
    hovertemplate: `%{y}<br>${name}: %{z:.0%}<br>${word}: %{x:.3~r}<extra></extra>`,
  };
  const axis = { fixedrange: true, automargin: true, showgrid: false, zeroline: false };
  Plotly.newPlot(byId("timeline"), [trace], plotLayout({
    plot_bgcolor: "#a5a5a5", margin: { l: 10, r: 10, t: 8, b: 40 },
    xaxis: { ...axis, title: { text: `${word} from the ${Number.isNaN(jobs.start[job]) ? "first sample" : "start"}`, standoff: 6 } },
    yaxis: { ...axis, type: "category", autorange: "reversed", dtick: 1, ticks: "", ticksuffix: " " },
  }), PLOT_CONFIG);
}

async function drawJob(wanted) {
  const job = jobIn(wanted), isUnknown = wanted.job !== null && job === undefined, message = byId("unknown-job");
  message.hidden = !isUnknown;
  message.textContent = isUnknown ? whyNoJob(wanted) : "";
  if (isUnknown) message.scrollIntoView({ block: "nearest" });
  if (job === undefined) return dialog.close();
  const { gpus, timelines } = await jobDetails();
  if (view.job !== wanted.job || view.attempt !== wanted.attempt) return;
  const present = new Set(timelines.rowsOf(job).map(timelines.metric.at));
  const metrics = GPU_METRICS.filter((metric) => present.has(metric));
  drawFacts(job, UNITS[wanted.unit === "core" ? "gpu" : wanted.unit]);
  drawJobNotes(job);
  drawAdvice(job);
  drawGpus(job, gpus, metrics.length > 0);
  byId("job-sides").hidden = !concernsGpus(job);
  byId("job-time").hidden = !metrics.length;
  byId("job-metrics").replaceChildren(...metrics.map((metric) => element("button",
    { type: "button", value: metric, onclick: () => drawTimeline(job, timelines, metric) }, capital(facts.metric_names[metric]))));
  if (!dialog.open) dialog.showModal();
  if (metrics.length) drawTimeline(job, timelines, metrics[0]);
}
