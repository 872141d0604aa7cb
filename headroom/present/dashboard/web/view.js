// The view: everything that the reader has chosen. It lives after the # of the URL.

const OWNERS = ["cluster", "partition", "state", "account", "user"];
const UNDATED = "undated";
const gpuHours = (chosen) => jobs.gpu_hours.reduce((sum, hours, job) => sum + ((chosen(jobs.rgu_hours[job]) && hours) || 0), 0);
const anyOf = (values) => values.some((value) => value > 0);
const DEFAULTS = {
  start: calendar.day[0] ?? "",
  end: calendar.day.at(-1) ?? "",
  period: "week",
  basis: jobs.submit.some(Number.isFinite) || !jobs.start.some(Number.isFinite) ? "submit" : "execution",
  // For each of OWNERS null is all, and "" the jobs for which it is unknown.
  ...Object.fromEntries(OWNERS.map((name) => [name, null])),
  unit: gpuHours(Number.isFinite) > gpuHours(Number.isNaN) && anyOf(jobs.measured) ? "rgu" : "gpu",
  focus: null,
  search: "",
  sort: null,
  order: "descending",
  page: "1",
  job: null,
  attempt: "1",
};

const isDate = (text) => /^\d{4}-\d\d-\d\d$/.test(text);
const VALID = {
  start: isDate,
  end: isDate,
  period: (text) => ["day", "week", "month"].includes(text),
  basis: (text) => ["submit", "execution"].includes(text),
  unit: (text) => Object.hasOwn(UNITS, text),
  sort: (text) => Object.hasOwn(COLUMNS, text),
  order: (text) => ["ascending", "descending"].includes(text),
  page: (text) => /^[1-9]\d*$/.test(text),
};

function viewInUrl() {
  const found = { ...DEFAULTS };
  for (const [name, text] of new URLSearchParams(location.hash.slice(1))) {
    if (Object.hasOwn(DEFAULTS, name) && (VALID[name]?.(text) ?? true)) found[name] = text;
  }
  return found;
}

/** It adds no step to the history, so Back leaves the page. */
function putInUrl(view) {
  const chosen = Object.entries(view).filter(([name, value]) => value !== DEFAULTS[name]);
  const url = new URL(location.href);
  url.hash = new URLSearchParams(chosen).toString();
  try {
    if (url.href !== location.href) history.replaceState(null, "", url);
  } catch {
    // A mail program's preview may have no URL of its own. The page works without.
  }
}

// An owner's option has its name after this mark, so that "" is free to mean all.
const NAMED = "=";
const form = byId("filters");

/** Writing to a date that is being typed would undo the keystrokes, so `typing` is left alone. */
function fillForm(view, typing) {
  for (const name of ["start", "end", "period", "basis"]) if (form.elements[name] !== typing) form.elements[name].value = view[name];
  for (const name of ["start", "end"]) form.elements[name].disabled = !calendar.day.length;
  for (const name of OWNERS) {
    const select = form.elements[name];
    const offer = (label) => select.add(new Option(label || "(unknown)", NAMED + label));
    if (!select.length) {
      select.add(new Option("All", ""));
      jobs[name].labels.slice(1).forEach(offer);
      if (jobs[name].codes.includes(0)) offer("");
    }
    const value = view[name] === null ? "" : NAMED + view[name];
    if (![...select.options].some((option) => option.value === value)) offer(view[name]);
    select.value = value;
  }
}

function viewInForm() {
  const value = (name) => form.elements[name].value;
  return Object.fromEntries([
    ...["start", "end", "period", "basis"].map((name) => [name, value(name) || DEFAULTS[name]]),
    ...OWNERS.map((name) => [name, value(name) ? value(name).slice(NAMED.length) : null]),
  ]);
}
