// Numbers and times in words, and elements. Text goes in as text nodes, never as markup.

const UNKNOWN = "–";
const byId = (id) => document.getElementById(id);
const rootStyle = getComputedStyle(document.documentElement);
const colour = (name) => rootStyle.getPropertyValue(`--${name}`).trim();
const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);
const METRIC = facts.metric_names[facts.metric];
const THRESHOLD = `${Number((100 * facts.threshold).toPrecision(6))}%`;

/** An element. Attributes that are undefined, and children that are false, are left out. */
function element(tag, attributes = {}, ...children) {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") made[name] = value;
    else if (value !== undefined) made.setAttribute(name, value);
  }
  made.append(...children.flat().filter((child) => child !== false));
  return made;
}

const note = (...content) => element("p", { class: "note" }, ...content);
const aside = (...content) => element("p", { class: "muted small" }, ...content);
const swatch = (kind) => element("span", { class: `swatch ${kind}` });
const link = (label, onclick, more) => element("button", { type: "button", class: "link", onclick, ...more }, label);
const heading = (label, kind) => element("th", { scope: "col", class: kind }, label);
const head = (...cells) => element("thead", {}, element("tr", {}, ...cells));

/** A cell that also carries its unrounded value. */
function numberCell(name, value, show) {
  return element("td", { class: "number", "data-name": name, "data-value": value }, show(value));
}

const numberFormat = (options) => new Intl.NumberFormat("en-US", options).format;
const whole = numberFormat({ maximumFractionDigits: 0 });
const threeDigits = numberFormat({ maximumSignificantDigits: 3 });
const twoDecimals = numberFormat({ minimumFractionDigits: 2, maximumFractionDigits: 2 });
const fourDigits = numberFormat({ maximumSignificantDigits: 4 });
const plural = (count, noun) => `${whole(count)} ${noun}${count === 1 ? "" : "s"}`;

function brief(value) {
  if (Number.isNaN(value)) return UNKNOWN;
  return value >= 100 ? whole(value) : threeDigits(value);
}

function exact(value) {
  if (Number.isNaN(value)) return UNKNOWN;
  return value >= 10 ? twoDecimals(value) : fourDigits(value);
}

/** Never rounds some up to all, or down to none. */
function percent(share, digits = 1) {
  if (!Number.isFinite(share)) return UNKNOWN;
  const step = 10 ** -digits;
  const value = Number((100 * share).toFixed(5));
  if (value > 0 && value < step / 2) return `<${step.toFixed(digits)}%`;
  if (value < 100 && value >= 100 - step / 2) return `>${(100 - step).toFixed(digits)}%`;
  return `${value.toFixed(digits)}%`;
}

function money(value, decimalsUnder = 1000) {
  if (Number.isNaN(value)) return UNKNOWN;
  const sign = facts.currency + (/\p{L}$/u.test(facts.currency) ? " " : "");
  const [format, least] = value < decimalsUnder ? [twoDecimals, 0.01] : [whole, 1];
  return value > 0 && value < least / 2 ? `<${sign}${format(least)}` : sign + format(value);
}

const PARTS = { used: "Used", idle: "Acceptable idle", critical: "Critical waste", missing: "No data" };
const RECOVERABLE = { never_used: "GPUs never used", idle_stretch: "Long idle stretches" };
const OF_GPUS = { parts: PARTS, waste: "critical", brief, exact };
/**
 * `hours` is the kind of hours that a unit counts, and `factor` what one of them is worth.
 * Its allocation has `parts`, of which `waste` ranks the users.
 */
const UNITS = {
  rgu: { ...OF_GPUS, name: "RGU-weeks", subject: "RGU", hours: "rgu", factor: 1 / 168 },
  gpu: { ...OF_GPUS, name: "GPU-hours", subject: "GPU-hours", hours: "gpu", factor: 1 },
  money: {
    ...OF_GPUS, name: facts.currency || facts.unnamed_currency, subject: "Money", hours: "rgu", factor: facts.price_per_hour,
    brief: (value) => money(value), exact: (value) => money(value, Infinity),
  },
  core: {
    name: "core-hours", subject: "Core-hours", hours: "core", factor: 1, brief, exact,
    parts: { used: PARTS.used, idle: "Unused", missing: PARTS.missing }, waste: "idle",
  },
};
/** What follows an amount. One with a currency's sign needs nothing. */
const suffixOf = (value, unit) => ((unit === UNITS.money && facts.currency) || Number.isNaN(value) ? "" : ` ${unit.name}`);
const withUnit = (value, unit) => unit.brief(value) + suffixOf(value, unit);

/** Whether recoverable hours with this coverage are a lower bound. Shares are stored to seven digits. */
const isLowerBound = (coverage) => coverage < facts.complete - 1e-6;
const bounded = (format, coverage) => (value) => (value >= 0 && isLowerBound(coverage) ? "≥\u00a0" : "") + format(value);

/** A format for a column: all to the same decimals, with three digits or more in a middling value. */
function aligned(values, unit) {
  const sizes = values.filter((value) => value > 0).sort((a, b) => a - b);
  const middle = sizes[sizes.length >> 1] ?? 1;
  const digits = Math.min(6, Math.max(0, 2 - Math.floor(Math.log10(middle))));
  if (unit === UNITS.money) return (value) => money(value, digits ? Infinity : 0);
  const format = numberFormat({ minimumFractionDigits: digits, maximumFractionDigits: digits });
  return (value) => {
    if (Number.isNaN(value)) return UNKNOWN;
    return value > 0 && value < 10 ** -digits / 2 ? `<${format(10 ** -digits)}` : format(value);
  };
}

function duration(seconds) {
  if (Number.isNaN(seconds)) return UNKNOWN;
  const [size, name] = seconds >= 172800 ? [86400, "days"] : seconds >= 7200 ? [3600, "h"] : seconds >= 120 ? [60, "min"] : [1, "s"];
  return `${brief(seconds / size)} ${name}`;
}

// Swedish writes dates as ISO 8601 does. A browser may not know a new zone; then times are in UTC.
const [CLOCK, clockFormat] = [facts.zone, "UTC"].flatMap((timeZone) => {
  try {
    return [timeZone, new Intl.DateTimeFormat("sv-SE", { timeZone, dateStyle: "short", timeStyle: "short" }).format];
  } catch {
    return [];
  }
});
const localTime = (seconds) => (Number.isNaN(seconds) ? UNKNOWN : clockFormat(1000 * seconds));
/** To a tenth, and never rounded up to a whole day or down to none. */
const coveredDays = (days) => (days > 0 && days < 0.1 ? "<0.1" : String(Math.floor(10 * days + 1e-6) / 10));
const extentOf = ({ days, length }) => `${coveredDays(days)} of ${plural(length, "day")}`;
const dayRange = (first, last) => (first === last ? first : `${first} to ${last}`);
