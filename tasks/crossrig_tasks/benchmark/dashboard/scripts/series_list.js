// Every series, with its latest result and its last change. Any of them can be chosen for one chart.

/**
 * @param {Series} series
 * @param {string[]} chosen
 */
function seriesRow(series, chosen) {
  const box = html("input", {
    id: `choose-${series.key}`,
    type: "checkbox",
    "aria-label": `Compare ${titleOf(series)}`,
  });
  box.checked = chosen.includes(series.key);
  box.addEventListener("change", () =>
    go({ s: box.checked ? [...chosen, series.key] : chosen.filter((key) => key !== series.key) }, false),
  );
  const [failure, latest, last] = [failureOf(series), latestOf(series), CHANGES_OF.get(series)?.at(-1)];
  const removed = series.removed && html("span", { class: "status settled" }, "Removed");
  /** @type {Child[]} */
  let news = last ? [sizeElement(last), " ", statusElement(last), " ", suspectsElement(last.commits)] : ["None"];
  if (failure) news = [html("span", { class: "status bad" }, "Failing"), " since ", suspectsElement(failure.commits)];
  return [
    [box, " ", seriesLink(series), " ", removed],
    latest === undefined ? "none" : amount(latest, series.unit),
    series.exact ? "exact" : series.noise ? `±${(200 * series.noise).toFixed(1)}%` : "unknown",
    news,
    sparkline(series),
  ];
}

/** @type {View} */
const SERIES_LIST = {
  title: "Series",
  isFiltered: true,
  draw(address) {
    const matching = DATA.series.filter(filterOf(address));
    if (!matching.length) return [nothingMatches()];
    const [removed, chosen] = [matching.filter((one) => one.removed), address.getAll("s")];
    const showsRemoved = address.has("removed") || removed.length === matching.length;
    const listed = [...matching.filter((one) => !one.removed), ...(showsRemoved ? removed : [])];
    const [shown, more] = paged(listed, address);
    const toggle = () => go({ removed: showsRemoved ? null : "yes" });
    const csv = () => [
      [...SERIES_COLUMNS, "latest"],
      ...listed.map((one) => [...seriesCells(one), latestOf(one) ?? null]),
    ];
    const controls = html(
      "div",
      { class: "controls" },
      chosen.length > 0 &&
        html(
          "a",
          { id: "compare", href: addressWith({ view: "chart" }) },
          `Show the ${chosen.length} chosen on one chart`,
        ),
      removed.length > 0 &&
        removed.length < matching.length &&
        button("removed", `${showsRemoved ? "Hide" : "Show"} ${removed.length} removed`, toggle),
      csvButton("series", csv),
    );
    const header = ["Series", "#Latest", "#Noise", "Last change", "Trend"];
    return [
      section(
        "list",
        counted(listed.length, "series"),
        controls,
        table(
          "Series",
          header,
          shown.map((one) => seriesRow(one, chosen)),
        ),
        more,
      ),
    ];
  },
};
