// The history: its series' results, its commits, and the words for its changes.

const DATA = /** @type {Data} */ (JSON.parse(byId("data").textContent ?? ""));
const SERIES_BY_KEY = new Map(DATA.series.map((one) => [one.key, one]));
const CHANGES_OF = Map.groupBy(DATA.changes, (change) => DATA.series[change.series]);
/** @type {Map<string, ArrayBuffer>} */
const DECODED = new Map();

/** @param {string} text */
function decoded(text) {
  let buffer = DECODED.get(text);
  if (!buffer) {
    const letters = atob(text);
    const bytes = new Uint8Array(letters.length);
    for (let at = 0; at < letters.length; at++) bytes[at] = letters.charCodeAt(at);
    buffer = bytes.buffer;
    DECODED.set(text, buffer);
  }
  return buffer;
}

/**
 * The commit and the value of each result.
 * @param {Series} series
 */
function resultsOf(series) {
  const values = decoded(series.values);
  return {
    xs: commitsOf(series),
    ys: series.exact ? new Float64Array(values) : new Float32Array(values),
  };
}

/**
 * The place of its last result that is no later than a commit, or -1.
 * @param {Series} series
 * @param {number} commit
 */
function resultAt(series, commit) {
  const commits = commitsOf(series);
  let [low, high] = [0, commits.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (commits[middle] <= commit) low = middle + 1;
    else high = middle;
  }
  return low - 1;
}

/** @param {Series} series */
function commitsOf(series) {
  return new Int32Array(decoded(DATA.places[series.places]));
}

/**
 * One result. Decoding all of every series would take too long for a table of them.
 * @param {Series} series
 * @param {number} at
 */
function valueAt(series, at) {
  const width = series.exact ? 8 : 4;
  const start = 4 * Math.floor((at * width) / 3);
  const letters = atob(series.values.slice(start, start + 16)).slice((at * width) % 3);
  const bytes = new DataView(Uint8Array.from(letters, (letter) => letter.charCodeAt(0)).buffer);
  return series.exact ? bytes.getFloat64(0, true) : bytes.getFloat32(0, true);
}

/** @param {Series} series */
function failureOf(series) {
  const isOwn = (/** @type {Failure} */ one) => series.id === one.id || series.id.startsWith(`${one.id}/`);
  return DATA.failures.find((one) => one.device === series.device && isOwn(one));
}

/**
 * Undefined while it fails.
 * @param {Series} series
 */
function latestOf(series) {
  return failureOf(series) ? undefined : valueAt(series, commitsOf(series).length - 1);
}

/** @param {Series} series */
function titleOf(series) {
  const metric = series.metric === "time" ? "" : ` [${series.metric}]`;
  return `${series.name}${metric}${series.device && ` on ${series.device}`}${series.emulated ? " (emulated)" : ""}`;
}

/** @param {number} commit */
function dateOf(commit) {
  const seconds = DATA.commits[commit][2];
  return seconds === null ? "" : new Date(seconds * 1000).toISOString().slice(0, 10);
}

/** @param {number} commit */
function shortId(commit) {
  return DATA.commits[commit][0].slice(0, 8);
}

/**
 * The measured commit that the address names.
 * @param {string | null} id
 * @param {number} otherwise
 */
function commitNamed(id, otherwise) {
  const found = id ? DATA.commits.findIndex((commit, at) => at < DATA.measured && commit[0].startsWith(id)) : -1;
  return found < 0 ? otherwise : found;
}

/** @param {number} commit */
function commitElement(commit) {
  const [id, subject] = DATA.commits[commit];
  const code = html("code", {}, shortId(commit));
  const link = DATA.commitUrl ? html("a", { href: DATA.commitUrl.replaceAll("{commit}", id) }, code) : code;
  return html("span", { class: "commit" }, link, ` ${subject} `, html("time", { class: "quiet" }, dateOf(commit)));
}

/** @param {number[]} commits */
function suspectsElement(commits) {
  if (commits.length === 1) return commitElement(commits[0]);
  const last = commits[commits.length - 1];
  const dates = [...new Set([dateOf(commits[0]), dateOf(last)])].join(" to ");
  const words = `one of ${counted(commits.length, "commit")}, ${shortId(commits[0])} to ${shortId(last)} `;
  return html("span", { class: "commit" }, words, html("time", { class: "quiet" }, dates));
}

/**
 * A word and a colour for how it stands.
 * @param {Change} change
 */
function statusElement(change) {
  const isWorse = change.direction === "regressed";
  const [kind, words] = {
    confirmed: isWorse ? ["bad", "Regression"] : ["good", change.isAFix ? "Fix" : "Improvement"],
    suspected: isWorse ? ["unsure", "Suspected regression"] : ["good", change.isAFix ? "Fix" : "Suspected improvement"],
    accepted: ["settled", "Accepted"],
    mended: ["settled", "Mended"],
    cleared: ["settled", "Cleared"],
    external: ["settled", "Not from code"],
  }[change.status];
  return html("span", { class: `status ${kind}` }, words);
}

/** @param {Change} change */
function sizeElement(change) {
  const isCurrent = change.status === "confirmed" || change.status === "suspected";
  const kind = isCurrent && (change.direction === "regressed" ? "worse" : "better");
  return html("strong", { class: kind }, percent(change.change));
}
