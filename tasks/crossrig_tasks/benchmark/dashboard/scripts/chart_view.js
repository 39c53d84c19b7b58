// The chosen series on one chart: as they are, over one of them, or each over its own first result.

const OWN_START = "start";

/**
 * @param {Series} series
 * @param {string} relative A series' key, `OWN_START`, or nothing.
 * @param {number} from The first commit in view.
 * @returns {Line}
 */
function lineOf(series, relative, from) {
  const [{ xs, ys }, other] = [resultsOf(series), SERIES_BY_KEY.get(relative)];
  if (other) {
    const theirs = resultsOf(other);
    const byCommit = new Map(Array.from(theirs.xs, (commit, at) => [commit, theirs.ys[at]]));
    let last = Number.NaN;
    // It may have been measured at other commits. Its last result stands for those after it.
    const filledIn = Array.from({ length: DATA.measured }, (_, commit) => {
      last = byCommit.get(commit) ?? last;
      return last;
    });
    return { label: titleOf(series), xs, ys: Array.from(ys, (value, at) => value / filledIn[xs[at]]) };
  }
  const scale = relative ? ys[Math.max(0, resultAt(series, from))] : 1;
  return { label: titleOf(series), xs, ys: Array.from(ys, (value) => value / scale) };
}

/** @param {Series[]} chosen */
function changesTable(chosen) {
  const changes = chosen.flatMap((one) => CHANGES_OF.get(one) ?? []).sort((a, b) => b.span[1] - a.span[1]);
  const rows = changes.slice(0, 4 * PAGE_SIZE).map((change) => {
    const series = DATA.series[change.series];
    const values = `${amount(change.base, series.unit)} to ${amount(change.head, series.unit)}`;
    const own = [
      suspectsElement(change.commits),
      sizeElement(change),
      values,
      [statusElement(change), quiet(...standing(change))],
    ];
    return chosen.length > 1 ? [...own, titleOf(series)] : own;
  });
  const header = ["Commit", "#Change", "#Level", "Status", ...(chosen.length > 1 ? ["Series"] : [])];
  return section(
    "changes",
    "Changes",
    rows.length ? table("Changes", header, rows) : quiet("None stands out from the noise."),
  );
}

function marksLegend() {
  const marks = {
    band: "level and noise",
    regressed: "regression",
    improved: "improvement",
    settled: "settled",
    setting: "other machine or environment",
    failure: "failed",
  };
  return html(
    "ul",
    { class: "legend marks" },
    ...Object.entries(marks).map(([kind, words]) => html("li", { class: kind }, words)),
  );
}

/** @type {View} */
const CHART = {
  title: "Chart",
  isFiltered: false,
  draw(address) {
    const chosen = address.getAll("s").flatMap((key) => SERIES_BY_KEY.get(key) ?? []);
    const choose = html(
      "a",
      { href: addressWith({ view: "series" }) },
      chosen.length ? "Add or remove series" : "Choose some",
    );
    if (!chosen.length)
      return [
        html("p", {}, `${address.has("s") ? "This history lacks that series" : "No series is chosen"}. `, choose),
      ];
    const isOneMetric = new Set(chosen.map((one) => one.unit || one.metric)).size === 1;
    /** @type {[string, string][]} */
    const scales = isOneMetric ? [["", "Absolute"]] : [];
    scales.push([OWN_START, "Each over its first result in view"]);
    for (const one of isOneMetric && chosen.length > 1 ? chosen : []) scales.push([one.key, `Over ${titleOf(one)}`]);
    const [relative] = scales.find(([value]) => value === (address.get("relative") ?? "")) ?? scales[0];
    const range = zoomOf(address);
    const lines = chosen.map((one) => lineOf(one, relative, range[0]));
    const format = (/** @type {number} */ value) =>
      relative ? `${amount(value, "")}×` : amount(value, chosen[0].unit, 4);
    const csv = () => [
      [...SERIES_COLUMNS, "commit", "date", "subject", "value"],
      ...chosen.flatMap((one) => {
        const { xs, ys } = resultsOf(one);
        const rows = Array.from(xs, (commit, at) => [
          ...seriesCells(one),
          DATA.commits[commit][0],
          dateOf(commit),
          DATA.commits[commit][1],
          ys[at],
        ]);
        return rows.filter((_, at) => range[0] <= xs[at] && xs[at] <= range[1]);
      }),
    ];
    const [only] = chosen.length === 1 ? chosen : [];
    const failure = only && failureOf(only);
    return [
      section(
        "detail",
        only ? titleOf(only) : counted(chosen.length, "series"),
        only &&
          quiet(
            `${only.better === "lower" ? "Lower" : "Higher"} is better.${only.removed ? " It is no longer measured." : ""}`,
          ),
        failure && failureElement(failure),
        html(
          "div",
          { class: "controls" },
          choice("relative", "Scale", scales, relative),
          csvButton("results", csv),
          choose,
        ),
        only ? marksLegend() : legend(lines),
        ...historyChart(chosen, lines, range, format),
      ),
      changesTable(chosen),
    ];
  },
};
