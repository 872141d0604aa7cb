// Adds up the jobs under the filters, by the rules of fleet/ledger.py, usage.py, periods.py and coverage.py.

const MEANS = { sm_occupancy: "Mean SM occupancy", gpu_util: "Mean utilisation" };

const holdsGpus = (job) => jobs.gpus[job] !== 0 && jobs.elapsed_s[job] !== 0;
const holdsCores = (job) => jobs.core_hours[job] > 0;

/** One kind of hours, over the jobs for which it is `known`. The other arguments are shares. */
class Hours {
  known = 0; allocated = 0; measured = 0; used = 0; critical = 0; unused = 0;

  add(hours, measured, used, critical) {
    if (Number.isNaN(hours)) return;
    this.known++;
    this.allocated += hours;
    this.measured += hours * measured;
    this.used += hours * used;
    this.critical += hours * critical;
    if (critical > 0) this.unused += hours * (measured - used);
  }

  addEfficiency(hours, efficiency) {
    this.add(hours, efficiency >= 0 ? 1 : 0, efficiency || 0, 0);
  }
}

/** A sum that is unknown until a term is known. */
const plus = (sum, term) => (Number.isNaN(term) ? sum : (sum || 0) + term);

/** Weighted by measured RGU-hours, or by GPU-hours once a model has no RGU value. */
class Mean {
  gpu = 0; rgu = 0; gpuSum = 0; rguSum = 0;

  add(mean, measured, gpu, rgu) {
    if (!(measured * gpu > 0)) return;
    this.gpu += measured * gpu;
    this.rgu += measured * rgu;
    this.gpuSum += measured * gpu * mean;
    this.rguSum += measured * rgu * mean;
  }

  get value() {
    return Number.isNaN(this.rgu) ? this.gpuSum / this.gpu : this.rguSum / this.rgu;
  }
}

/** `jobs` counts those that held GPUs, or may have. */
class Totals {
  jobs = 0; withoutRgu = 0; withoutCores = 0; onSharedCards = 0; unmeasuredSlices = 0;
  neverUsed = NaN; idleStretch = NaN; examined = 0; recoverableRgu = 0;
  gpu = new Hours(); rgu = new Hours(); core = new Hours(); memory = new Hours();
  sm_occupancy = new Mean(); gpu_util = new Mean();

  add(job, share) {
    if (holdsCores(job)) this.core.addEfficiency(share * jobs.core_hours[job], jobs.cpu_efficiency[job]);
    else if (Number.isNaN(jobs.core_hours[job])) this.withoutCores++;
    if (jobs.elapsed_s[job] > 0) this.memory.addEfficiency((share * jobs.memory_gb[job] * jobs.elapsed_s[job]) / 3600, jobs.memory_efficiency[job]);
    if (!holdsGpus(job)) return;
    const gpu = share * jobs.gpu_hours[job], rgu = share * jobs.rgu_hours[job];
    const measured = jobs.measured[job], used = jobs.used[job], critical = jobs.critical[job];
    this.jobs++;
    if (Number.isNaN(rgu) && gpu > 0) this.withoutRgu += gpu;
    if (jobs.card_shared[job]) this.onSharedCards++;
    if (jobs.is_mig[job] && !(measured > 0)) this.unmeasuredSlices++;
    this.gpu.add(gpu, measured, used, critical);
    this.rgu.add(rgu, measured, used, critical);
    this.neverUsed = plus(this.neverUsed, gpu * jobs.never_used[job]);
    this.idleStretch = plus(this.idleStretch, gpu * jobs.idle_stretch[job]);
    this.examined += gpu * jobs.recoverable_coverage[job] || 0;
    this.recoverableRgu += rgu * jobs.recoverable[job] || 0;
    this.sm_occupancy.add(jobs.sm_occupancy[job], jobs.sm_occupancy_measured[job], gpu, rgu);
    this.gpu_util.add(jobs.gpu_util[job], jobs.gpu_util_measured[job], gpu, rgu);
  }

  /** The jobs that hold what a unit counts. */
  count(unit) {
    return unit === UNITS.core ? this.core.known : this.jobs;
  }

  /** The allocation and its parts. Where nothing was measured, use and waste are unknown. */
  amounts(unit) {
    const { known, allocated, measured, used, critical, unused } = this[unit.hours], none = !this.count(unit);
    const factor = known || none ? unit.factor : NaN;
    const ifMeasured = measured > 0 || none ? factor : NaN;
    return {
      allocated: factor * allocated,
      used: ifMeasured * used,
      idle: ifMeasured * Math.max(0, measured - used - critical),
      critical: ifMeasured * critical,
      missing: factor * Math.max(0, allocated - measured),
      unused: ifMeasured * unused,
    };
  }

  /** In GPU-hours, whatever the unit. Its `share` and `coverage` are of all the allocated ones. */
  get recoverable() {
    const [never_used, idle_stretch] = this.jobs ? [this.neverUsed, this.idleStretch] : [0, 0];
    const recoverable = never_used + (idle_stretch || 0), { allocated } = this.gpu;
    return { recoverable, never_used, idle_stretch, share: recoverable / allocated, coverage: this.examined / allocated };
  }
}

/** `clusters` has the allocated hours of each, by its code. */
const newPeriod = (more) => ({ totals: new Totals(), clusters: [], ...more });

function daysIn(period, day) {
  const [year, month] = day.split("-");
  return { day: 1, week: 7, month: new Date(Date.UTC(year, month, 0)).getUTCDate() }[period];
}

/**
 * The periods that the view's days lie in, cut to those days. Times are epoch seconds.
 * One is `partial` if the records cover fewer of those `days` than its `length`.
 */
function periodsOf(view) {
  const periods = [], covered = new Map(calendar.clusters).get(view.cluster) ?? calendar.covered;
  calendar.day.forEach((day, n) => {
    if (day < view.start || day > view.end) return;
    const name = calendar[view.period][n];
    if (periods.at(-1)?.name !== name) {
      periods.push(newPeriod({ name, first: day, from: calendar.borders[n], days: 0, length: daysIn(view.period, day) }));
    }
    const period = periods.at(-1), days = period.days + covered[n];
    Object.assign(period, { last: day, to: calendar.borders[n + 1], days, partial: days < period.length });
  });
  return periods;
}

/** The index of the first period that ends after a time. */
function periodAt(periods, time) {
  let low = 0, high = periods.length;
  while (low < high) {
    const middle = (low + high) >> 1;
    if (periods[middle].to > time) high = middle;
    else low = middle + 1;
  }
  return low;
}

function addHours(sums, job, share) {
  sums.gpu += share * jobs.gpu_hours[job] || 0;
  sums.rgu += share * jobs.rgu_hours[job] || 0;
  sums.core += share * jobs.core_hours[job] || 0;
}
const noHours = () => ({ gpu: 0, rgu: 0, core: 0 });

/**
 * The totals in all, by period, cluster, user and band, and the `shares` of the jobs that are in them.
 * With a `focus`, they are of that period alone.
 * Jobs without the time that the basis needs have a last period of their own, unless dates are set.
 */
function addUp(view) {
  const inFocus = ({ name }) => view.focus === null || name === view.focus;
  const periods = periodsOf(view).filter(inFocus), undated = newPeriod({ name: UNDATED });
  const allDates = view.start <= DEFAULTS.start && view.end >= DEFAULTS.end;
  const wanted = OWNERS.filter((name) => view[name] !== null)
    .map((name) => ({ codes: jobs[name].codes, code: jobs[name].labels.indexOf(view[name]) }));
  const firsts = view.basis === "submit" ? jobs.submit : jobs.start;
  const lasts = view.basis === "submit" ? jobs.submit : jobs.until;
  const shares = new Float64Array(JOBS), total = new Totals(), cluster = [], user = [];
  const bands = jobs.band.labels.map(noHours);
  let count = 0, undatedGpuJobs = 0;
  const book = (job, period, piece) => {
    shares[job] += piece;
    period.totals.add(job, piece);
    addHours(period.clusters[jobs.cluster.codes[job]] ??= noHours(), job, piece);
  };

  nextJob: for (let job = 0; job < JOBS; job++) {
    for (let n = 0; n < wanted.length; n++) if (wanted[n].codes[job] !== wanted[n].code) continue nextJob;
    const first = firsts[job], last = lasts[job];
    if (Number.isNaN(first)) {
      if (holdsGpus(job)) undatedGpuJobs++;
      if (allDates && inFocus(undated)) book(job, undated, 1);
    } else if (last > first) {
      for (let n = periodAt(periods, first); n < periods.length && periods[n].from < last; n++) {
        book(job, periods[n], (Math.min(last, periods[n].to) - Math.max(first, periods[n].from)) / (last - first));
      }
    } else {
      const n = periodAt(periods, first);
      if (n < periods.length && periods[n].from <= first) book(job, periods[n], 1);
    }
    const share = shares[job];
    if (!share) continue;
    count++;
    total.add(job, share);
    (cluster[jobs.cluster.codes[job]] ??= new Totals()).add(job, share);
    (user[jobs.user.codes[job]] ??= new Totals()).add(job, share);
    addHours(bands[jobs.band.codes[job]], job, share * jobs.sm_occupancy_measured[job]);
  }
  if (undated.clusters.length) periods.push(undated);
  return { periods, total, cluster, user, bands, shares, count, undatedGpuJobs, allDates };
}
