// The totals by cluster, user and occupancy band.

const TOP_USERS = 10;

/** Each cluster or user that holds what the unit counts, the largest `by` first. */
function ranked(ledger, kind, by, unit) {
  return ledger[kind]
    .flatMap((totals, code) => (totals.count(unit) ? { name: jobs[kind].labels[code], amounts: { ...totals.amounts(unit), ...totals.recoverable } } : []))
    .sort((a, b) => (b.amounts[by] || 0) - (a.amounts[by] || 0));
}

/** A bar for each owner, with `parts` stacked. An owner's name filters the page by it. */
function ranking(kind, rows, parts, columns, unit) {
  const length = ({ amounts }) => Object.keys(parts).reduce((sum, part) => sum + (amounts[part] || 0), 0);
  const longest = Math.max(...rows.map(length)) || 1;
  const piece = (part, value) => element("span", {
    class: part, style: `width:${(100 * (value || 0)) / longest}%`, title: `${parts[part]}: ${unit.exact(value)}`,
  });
  const format = aligned(rows.flatMap(({ amounts }) => Object.keys(columns).map((name) => amounts[name])), unit);
  const line = (row) => element("tr", { "data-key": row.name },
    element("th", { scope: "row" }, link(row.name || "(unknown)", () => change({ [kind]: row.name, page: "1" }))),
    element("td", { class: "wide" }, element("div", { class: "stack" }, Object.keys(parts).map((part) => piece(part, row.amounts[part])))),
    Object.keys(columns).map((name) => numberCell(name, row.amounts[name], name === "recoverable" ? bounded(format, row.amounts.coverage) : format)));
  return element("div", { class: "scroll" }, element("table", {},
    head(heading(capital(kind)), heading(capital(unit.name)), Object.values(columns).map((label) => heading(label, "number"))),
    element("tbody", {}, rows.map(line))));
}

function drawUsers(id, ledger, by, parts, label, unit, whyNone) {
  if (jobs.user.labels.length === 1) return byId(id).replaceChildren(aside("No job names its user. Export sacct's User."));
  const some = ranked(ledger, "user", by, unit).filter(({ amounts }) => amounts[by] > 0);
  byId(id).replaceChildren(some.length
    ? ranking("user", some.slice(0, TOP_USERS), parts, { [by]: label, allocated: "Allocated" }, unit) : aside(whyNone));
  if (some.length > TOP_USERS) byId(id).append(aside(`The first ${TOP_USERS} of ${whole(some.length)} users with any.`));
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

function drawRankings(view, ledger) {
  const unit = UNITS[view.unit], { parts, waste } = unit, onCores = unit === UNITS.core;
  const columns = { allocated: "Allocated", used: parts.used, [waste]: parts[waste] };
  byId("clusters-title").textContent = `${unit.subject} by cluster`;
  byId("clusters").replaceChildren(ranking("cluster", ranked(ledger, "cluster", "allocated", unit), parts, columns, unit));
  if (jobs.cluster.labels.length === 1) byId("clusters").append(aside("No job names its cluster. Export sacct's Cluster."));

  drawUsers("recoverable-users", ledger, "recoverable", RECOVERABLE, "Recoverable", UNITS.gpu, "No user is shown to have any.");
  byId("users-title").textContent = `Users with the most ${onCores ? "unused core-hours" : "critical waste"}`;
  drawUsers("users", ledger, waste, { [waste]: parts[waste] }, parts[waste], unit, onCores ? "No user is shown to have any." : noWaste(ledger.total));
  byId("by-band").hidden = onCores;
  drawBands(ledger.bands, unit);
}
