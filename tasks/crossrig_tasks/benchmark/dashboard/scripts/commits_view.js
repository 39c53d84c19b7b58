// Any two commits, series by series.

/**
 * A series that was not measured at a commit is given by its last result before it.
 * @param {Series} series
 * @param {number} commit
 */
function sideOf(series, commit) {
  const [xs, at] = [commitsOf(series), resultAt(series, commit)];
  if (series.failed.some((failed) => failed <= commit && !(failed <= xs[at]))) return { text: "failed" };
  if (at < 0 || (series.removed && at === xs.length - 1 && xs[at] < commit)) return { text: "not measured" };
  const value = valueAt(series, at);
  const text = amount(value, series.unit, 4) + (xs[at] === commit ? "" : ` at ${shortId(xs[at])}`);
  return {
    value,
    commit: xs[at],
    text,
    setting: String(series.settings.findLast(([start]) => start <= at)?.slice(1)),
  };
}

/**
 * @param {Series} series
 * @param {number[]} commits
 */
function comparisonOf(series, commits) {
  const [base, head] = commits.map((commit) => sideOf(series, commit));
  if (base.value === undefined || head.value === undefined) {
    return { series, base, head, change: null, finding: "", rank: head.text === "failed" ? Infinity : -Infinity };
  }
  const change = head.value === base.value ? 0 : (head.value - base.value) / Math.abs(base.value);
  const worsening = series.better === "lower" ? change : -change;
  // Two results differ by the root of two deviations, and rarely by three times that.
  const isReal = Math.abs(Math.log(head.value / base.value) || change) > 3 * Math.SQRT2 * series.noise;
  let finding = worsening > 0 ? "worse" : "better";
  if (base.commit === head.commit) finding = "the same result";
  else if (!isReal) finding = change ? "within the noise" : "the same";
  else if (base.setting !== head.setting) finding = "other machine or environment";
  else if (!series.exact && !series.noise) finding = "too few results to tell";
  return {
    series,
    base,
    head,
    change,
    finding,
    rank: (isReal ? 1e6 : 0) + Math.min(Math.abs(change), 1e5) + (finding === "worse" ? 1e6 : 0),
  };
}

/** @type {View} */
const COMMITS = {
  title: "Two commits",
  isFiltered: true,
  draw(address) {
    const matching = DATA.series.filter(filterOf(address));
    if (!matching.length) return [nothingMatches()];
    const head = commitNamed(address.get("head"), DATA.measured - 1);
    const commits = [commitNamed(address.get("base"), Math.max(0, head - 1)), head];
    /** @type {[string, string][]} */
    const options = DATA.commits
      .slice(0, DATA.measured)
      .map(([, subject], at) => [shortId(at), `${shortId(at)} ${dateOf(at)} ${subject.slice(0, 60)}`]);
    const rows = matching
      .map((one) => comparisonOf(one, commits))
      .filter((one) => one.base.text !== "not measured" || one.head.text !== "not measured")
      .sort((a, b) => b.rank - a.rank || 0);
    const [shown, more] = paged(rows, address);
    const cells = shown.map(({ series, base, head, change, finding }) => {
      const kind = ["worse", "better"].includes(finding) && finding;
      return [
        seriesLink(series),
        base.text,
        head.text,
        finding && html("span", { class: kind }, percent(change)),
        finding && html("span", { class: kind }, finding),
      ];
    });
    const idOf = (/** @type {number | undefined} */ commit) => (commit === undefined ? "" : DATA.commits[commit][0]);
    const csv = () => [
      [...SERIES_COLUMNS, "base_commit", "base", "head_commit", "head", "change", "finding"],
      ...rows.map(({ series, base, head, change, finding }) => [
        ...seriesCells(series),
        idOf(base.commit),
        base.value ?? null,
        idOf(head.commit),
        head.value ?? null,
        change,
        finding,
      ]),
    ];
    options.reverse();
    const choices = ["Base", "Head"].map((label, side) =>
      choice(label.toLowerCase(), label, options, shortId(commits[side])),
    );
    return [
      section(
        "comparison",
        `${shortId(commits[1])} against ${shortId(commits[0])}`,
        html("div", { class: "controls" }, ...choices, csvButton("commits", csv)),
        table("Two commits", ["Series", "#Base", "#Head", "#Change", "Finding"], cells),
        more,
      ),
    ];
  },
};
