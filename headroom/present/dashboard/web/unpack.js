// The tables that dashboard/columns.py packed, as arrays. Unknown is NaN, or the text "".

async function inflate(base64) {
  const binary = atob(base64);
  const bytes = new Uint8Array(binary.length);
  for (let i = 0; i < bytes.length; i++) bytes[i] = binary.charCodeAt(i);
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  return new Uint8Array(await new Response(stream).arrayBuffer());
}

/** A Float64Array, or for text `{codes, labels, at}`, whose codes sort as the labels do. */
async function unpackColumn({ width, bytes, steps, labels }) {
  const planes = await inflate(bytes);
  const count = planes.length / width;
  const joined = new Uint8Array(planes.length);
  for (let plane = 0; plane < width; plane++) {
    for (let i = 0; i < count; i++) joined[i * width + plane] = planes[plane * count + i];
  }
  const stored = new (width === 8 ? Float64Array : Float32Array)(joined.buffer);
  if (labels !== undefined) {
    return textColumn(new Int32Array(stored), new TextDecoder().decode(await inflate(labels)).split("\0"));
  }
  const values = new Float64Array(stored);
  if (steps) for (let i = 0; i < count; i++) values[i] /= steps;
  return values;
}

function textColumn(codes, labels) {
  return { codes, labels, at: (row) => labels[codes[row]] };
}

async function unpack(table) {
  const pairs = Object.entries(table).map(async ([name, column]) => [name, await unpackColumn(column)]);
  return Object.fromEntries(await Promise.all(pairs));
}

/** Where each of some runs starts, followed by the last one's end. */
function offsets(lengths) {
  const starts = new Int32Array(lengths.length + 1);
  for (let i = 0; i < lengths.length; i++) starts[i + 1] = starts[i] + lengths[i];
  return starts;
}

/** A table with any number of rows for a job, which `rowsOf` lists. */
async function unpackByJob(packed) {
  const table = await unpack(packed);
  const starts = offsets(table.rows);
  const rowsOf = (job) => Array.from({ length: table.rows[job] }, (_, n) => starts[job] + n);
  return { ...table, starts, rowsOf };
}

const { facts, calendar, tables: packed } = JSON.parse(document.getElementById("data").textContent);
const [jobs, advice] = await Promise.all([unpack(packed.jobs), unpackByJob(packed.advice)]);
const JOBS = jobs.gpus.length;
jobs.rgu_hours = jobs.gpu_hours.map((hours, job) => (hours === 0 ? 0 : hours * jobs.rgu_per_gpu[job]));
jobs.core_hours = jobs.elapsed_s.map((seconds, job) => (seconds === 0 ? 0 : (jobs.cpus[job] * seconds) / 3600));
// A share, as its parts are. A job's record can show unused GPUs and leave its idle stretches unknown.
jobs.recoverable = jobs.never_used.map((share, job) => share + (jobs.idle_stretch[job] || 0));
jobs.advice = textColumn(
  new Int32Array(JOBS).map((_, job) => (advice.rows[job] ? advice.title.codes[advice.starts[job]] : 0)),
  advice.title.labels,
);
