// The totals in words and tiles, and a sentence for whatever is missing.

const BASES = { submit: "submission", execution: "execution" };
const UNPRICED = "on GPU models with no RGU value, which count only under the unit GPU-hours";
const SHARED_CARD = "readings are those of a whole card that other jobs used too";
const SLICE_FIX = facts.metric === "gpu_util"
  ? "A slice has no utilisation: set waste.metric to gr_engine_active or sm_occupancy."
  : "Collect it for each slice, with a job label or a device map.";

function scopeOf(view, ledger) {
  const { count, total } = ledger;
  const onGpus = total.jobs === count || total.gpu.known < total.jobs ? "" : `, of which ${whole(total.jobs)} ran on GPUs`;
  const { first, last } = view.focus === null ? { first: view.start, last: view.end } : ledger.periods[0];
  return [
    plural(count, "job") + (total.jobs ? onGpus : ""),
    view.focus !== null && view.focus !== first && view.focus,
    first && `${dayRange(first, last)} by ${BASES[view.basis]}`,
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
  if (unit === UNITS.core && total.withoutCores) {
    yield `The core-hours of ${plural(total.withoutCores, "job")} are unknown, and in no total. Export sacct's Elapsed and AllocTRES.`;
  }
  // No record tells a site without GPUs from one that does not track them.
  if (!total.jobs || (unit === UNITS.core && !anyOf(jobs.gpu_hours))) return;
  if (total.gpu.known < total.jobs) {
    yield `The GPU-hours of ${plural(total.jobs - total.gpu.known, "job")} are unknown, and in no total. Export sacct's Elapsed and AllocTRES, with gres/gpu tracked.`;
  }
  if (unit === UNITS.core) return;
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
  const { allocated, used, unused } = total.amounts(unit);
  if (unit === UNITS.core || !(used >= 0 && allocated > 0)) return "";
  return unused > 0 ? `Jobs with a mean ${METRIC} under ${THRESHOLD} left ${withUnit(unused, unit)} unused in all.` : noWaste(total);
}

function recoverableSentence(total) {
  const { recoverable, never_used, idle_stretch, share, coverage } = total.recoverable, held = brief(total.gpu.allocated);
  if (Number.isNaN(recoverable)) {
    return `How many of the ${held} allocated GPU-hours are recoverable is unknown without samples of each GPU's utilisation (${facts.fields.gpu_util}).`;
  }
  if (!recoverable) {
    return isLowerBound(coverage)
      ? `None of the ${held} allocated GPU-hours is shown to be recoverable, but only ${percent(coverage, 0)} of them could be examined.`
      : `None of the ${held} allocated GPU-hours is recoverable.`;
  }
  const stretches = idle_stretch >= 0 ? `${brief(idle_stretch)} in idle stretches of ${facts.idle_stretch} or more` : "an unknown number in idle stretches";
  return `${isLowerBound(coverage) ? "At least " : ""}${brief(recoverable)} GPU-hours are recoverable, ${percent(share)} of the ${held} allocated: `
    + `${brief(never_used)} on GPUs that were never used, and ${stretches}.`;
}

/** Mila's split. Its shares are of the measured hours, so that time without readings never counts as idle. */
function splitSentence(total, chosen) {
  const unit = chosen.hours === "rgu" && total.rgu.measured ? UNITS.rgu : UNITS.gpu;
  const { allocated, used, critical, missing } = total.amounts(unit), measured = allocated - missing;
  if (!(used >= 0)) return `Their use and critical waste are unknown without readings of ${METRIC}.`;
  return `Of the ${withUnit(measured, unit)} with readings of ${METRIC}, ${percent(used / measured)} were used and ${percent(critical / measured)} were critical waste.`;
}

function coreSentences(total) {
  const { allocated, idle, missing } = total.amounts(UNITS.core), { memory } = total;
  return [
    idle >= 0
      ? `${brief(idle)} core-hours went unused, ${percent(idle / (allocated - missing))} of the ${brief(allocated - missing)} that were measured.`
      : `Jobs held ${brief(allocated)} core-hours, whose use is unknown without sacct's TotalCPU.`,
    memory.measured
      ? `Their peaks of memory reached ${percent(memory.used / memory.measured)} of the ${brief(memory.measured)} GB-hours that were measured.`
      : "Their use of memory is unknown without sacct's ReqMem and MaxRSS.",
  ];
}

/** The advice that could save the most of these hours, or else the commonest. */
function adviceSentence({ shares }, unit) {
  const kind = unit === UNITS.core ? "core_hours" : "gpu_hours", code = advice.unit.labels.indexOf(kind);
  const sums = advice.title.labels.map((title) => ({ title, hours: 0, count: 0 }));
  for (let job = 0; job < JOBS; job++) {
    if (!shares[job]) continue;
    for (let row = advice.starts[job]; row < advice.starts[job + 1]; row++) {
      const sum = sums[advice.title.codes[row]];
      sum.count++;
      if (advice.unit.codes[row] === code) sum.hours += shares[job] * advice.saveable_hours[row] || 0;
    }
  }
  const [{ title, hours, count }] = sums.sort((a, b) => b.hours - a.hours || b.count - a.count);
  if (!count) return "No advice was found in what was measured of these jobs.";
  return `${hours ? `The advice that could save the most ${SAVED[kind]}` : "The commonest advice"} is "${title}", for ${plural(count, "job")}.`;
}

function summaryOf(ledger, unit) {
  const { total, count } = ledger, onCores = unit === UNITS.core;
  if (!total[onCores ? "core" : "gpu"].allocated) return count ? [`None of these jobs is known to have held a ${onCores ? "core" : "GPU"}.`] : [];
  return [...(onCores ? coreSentences(total) : [recoverableSentence(total), splitSentence(total, unit)]), adviceSentence(ledger, unit)];
}

/** A value is marked with its name and all its digits. */
const marked = (name, value) => ({ "data-name": name, "data-value": value });
const tile = (label, name, value, shown, ...details) => element("div", { class: name === "recoverable" ? "card first" : "card" },
  element("dt", {}, label),
  element("dd", { class: "amount", ...marked(name, value) }, shown),
  details.map((detail) => element("dd", { class: "muted small" }, detail)));
const small = (text) => element("small", {}, text);

function recoverableTile(total) {
  const amounts = total.recoverable, { recoverable, share, coverage } = amounts;
  const label = "Recoverable GPU-hours", least = isLowerBound(coverage);
  if (Number.isNaN(recoverable)) return tile(label, "recoverable", NaN, UNKNOWN, "unknown");
  const cost = total.recoverableRgu * facts.price_per_hour;
  const worth = cost > 0 ? `, worth ${total.withoutRgu ? "at least " : ""}${withUnit(cost, UNITS.money)}` : "";
  return tile(label, "recoverable", recoverable, [least && small("at least "), brief(recoverable)],
    share >= 0 && `${percent(share)} of the allocated${worth}`,
    ...Object.entries(RECOVERABLE).map(([part, name]) => element("span", marked(part, amounts[part]),
      swatch(part), `${name}: ${Number.isNaN(amounts[part]) ? "unknown" : brief(amounts[part])}`)),
    least && element("span", marked("coverage", coverage), `${percent(coverage)} of the hours could be examined`));
}

function memoryTile({ memory }) {
  const held = memory.known ? memory.allocated : NaN;
  return tile("Memory held", "memory", held, [brief(held), held >= 0 && small(" GB-hours")],
    memory.measured ? `peaks reach ${percent(memory.used / memory.measured)} of the measured` : "its use is unknown");
}

function drawTiles(total, unit) {
  const amounts = total.amounts(unit), cost = total.amounts(UNITS.money).critical;
  const detail = (name) => {
    if (Number.isNaN(amounts[name])) return "unknown";
    if (name === "allocated") return unit === UNITS.money && `at ${facts.price_text} an RGU-year`;
    if (!amounts.allocated) return false;
    if (name === "missing") return `${percent(amounts.missing / amounts.allocated)} of the allocated`;
    const priced = name === "critical" && unit === UNITS.rgu && cost > 0;
    const share = percent(amounts[name] / (amounts.allocated - amounts.missing));
    return `${share} of the measured${priced ? `, costing ${withUnit(cost, UNITS.money)}` : ""}`;
  };
  const split = Object.entries({ allocated: "Allocated", ...unit.parts }).map(([name, label]) => tile(
    [name in PARTS && swatch(name), label], name, amounts[name], [unit.brief(amounts[name]), small(suffixOf(amounts[name], unit))], detail(name)));
  byId("tiles").replaceChildren(...(unit === UNITS.core ? [...split, memoryTile(total)] : [recoverableTile(total), ...split]));
}

function drawSummary(view, ledger) {
  const unit = UNITS[view.unit];
  byId("summary").replaceChildren(...summaryOf(ledger, unit).map((sentence) => element("span", {}, `${sentence} `)));
  byId("scope").textContent = scopeOf(view, ledger);
  byId("clear-focus").hidden = view.focus === null;
  byId("notes").replaceChildren(...[...gapsOf(view, ledger, unit)].map((sentence) => note(sentence)));
  byId("finding").textContent = findingOf(ledger.total, unit);
  drawTiles(ledger.total, unit);
}
