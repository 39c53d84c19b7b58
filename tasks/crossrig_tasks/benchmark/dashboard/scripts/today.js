// The front page: what needs attention, by event.

const MOST_SHOWN = 4;
const MOST_CHARTED = 8;
const MOST_SUSPECTS = 100;

/**
 * How sure it is, or what has become of it.
 * @param {Change} change
 * @returns {Child[]}
 */
function standing(change) {
  const history =
    change.evidence === "exact" ? "The metric is exact." : "It has lasted, and stands well out from the noise.";
  const verdict = `A published verdict of crossrig ${change.evidence}`;
  return {
    confirmed: () => [
      ["history", "exact"].includes(change.evidence)
        ? history
        : `${verdict} confirms it, and measured ${percent(change.measured)}.`,
    ],
    suspected: () => [
      change.gradual
        ? "It is gradual, so no one commit may be to blame."
        : "It is too new, too brief or too near the noise to be sure of.",
    ],
    accepted: () => [`Reason: ${change.reason}`],
    mended: () => ["Mended at ", suspectsElement(change.mendedBy)],
    cleared: () => [`${verdict} found no such change.`],
    external: () => [`The machine or the environment changed, ${change.reason}.`],
  }[change.status]();
}

/**
 * @param {Change} change
 * @param {Change} first That which its event's heading is about.
 */
function changeItem(change, first) {
  const isOther = change.status !== first.status || change.direction !== first.direction;
  const series = DATA.series[change.series];
  const values = html(
    "span",
    { class: "quiet" },
    `${amount(change.base, series.unit)} to ${amount(change.head, series.unit)}`,
  );
  return html(
    "li",
    {},
    sizeElement(change),
    html("span", {}, seriesLink(series), " ", isOther && statusElement(change)),
    values,
    sparkline(series, change.span[1]),
  );
}

/**
 * @param {string} summary
 * @param {() => Child[]} items They are made when it is first opened.
 * @param {string} kind
 */
function folded(summary, items, kind = "") {
  const made = html("details", {}, html("summary", {}, summary));
  made.addEventListener("toggle", () => made.append(html("ul", { class: kind }, ...items())), { once: true });
  return made;
}

/**
 * @param {number[]} commits
 * @param {Change[]} changes The most pressing first.
 */
function eventElement(commits, changes) {
  const [first, rest] = [changes[0], changes.slice(MOST_SHOWN)];
  const items = (/** @type {Change[]} */ some) => some.map((change) => changeItem(change, first));
  const isOpen = first.direction === "regressed" && ["confirmed", "suspected"].includes(first.status);
  const causes = first.causes.slice(0, 3).map(({ name, share, file }) => {
    const part = share === null ? "" : `, ${Math.round(100 * share)}% of the change`;
    return html("p", {}, "Cause: ", html("code", {}, name), `${file && ` in ${file}`}${part}`);
  });
  const charted = changes.slice(0, MOST_CHARTED).map((change) => DATA.series[change.series]);
  const accept = `crossrig accept ${DATA.commits[commits[commits.length - 1]][0].slice(0, 12)} --reason "…" ${DATA.acceptOptions}`;
  const suspects = () => commits.slice(-MOST_SUSPECTS).map((commit) => html("li", {}, commitElement(commit)));
  return html(
    "article",
    {},
    html("h3", {}, statusElement(first), " ", suspectsElement(commits)),
    quiet(...standing(first)),
    html("ul", { class: "changes" }, ...items(changes.slice(0, MOST_SHOWN))),
    rest.length > 0 && folded(`${rest.length} more series`, () => items(rest), "changes"),
    ...causes,
    ...first.notes.map((note) => quiet(`${note}.`)),
    commits.length > 1 && folded("The suspects", suspects),
    charted.length > 1 && html("p", {}, html("a", { href: chartAddress(charted) }, "Show these on one chart")),
    isOpen && first.command && html("p", {}, "To settle it: ", html("code", { class: "command" }, first.command)),
    isOpen && first.status === "confirmed" && quiet("To accept it: ", html("code", { class: "command" }, accept)),
  );
}

/** @param {Failure} failure */
function failureElement(failure) {
  const own = DATA.series.find((series) => series.metric === "time" && failureOf(series) === failure);
  const title = `${failure.name} on ${failure.device}`;
  const name = own ? html("a", { href: chartAddress([own]) }, title) : title;
  return html(
    "article",
    {},
    html("h3", {}, html("span", { class: "status bad" }, "Failing"), " ", name),
    html("p", {}, failure.has_run ? "Since " : "It has never run. First tried at ", suspectsElement(failure.commits)),
    quiet(`Reason: ${failure.reason ?? "none was recorded"}`),
  );
}

/** @type {View} */
const TODAY = {
  title: "Today",
  isFiltered: true,
  draw(address) {
    const passes = filterOf(address);
    if (!DATA.series.some(passes) && !DATA.failures.some(passes)) return [nothingMatches()];
    const events = DATA.events
      .map(({ commits, changes }) => ({
        commits,
        changes: changes.map((at) => DATA.changes[at]).filter((one) => passes(DATA.series[one.series])),
      }))
      .filter((event) => event.changes.length);
    const kindOf = (/** @type {Change} */ first) =>
      ["confirmed", "suspected"].includes(first.status) ? first.direction : first.status;
    const byKind = Map.groupBy(events, (event) => kindOf(event.changes[0]));
    const failures = DATA.failures.filter(passes);
    /**
     * @param {ReturnType<typeof kindOf>} kind
     * @param {string} title
     */
    const listed = (kind, title) => {
      const own = byKind.get(kind) ?? [];
      const [shown, more] = paged(own, address, `more-${kind}`, kind === "regressed" ? 10 : 5);
      return (
        own.length > 0 &&
        section(kind, `${title} (${own.length})`, ...shown.map((one) => eventElement(one.commits, one.changes)), more)
      );
    };
    const open = byKind.get("regressed")?.length ?? 0;
    const needs = [
      open && counted(open, "open regression"),
      failures.length && counted(failures.length, "failing benchmark"),
    ];
    const verdict = needs.filter(Boolean).join(" and ") || "No regression is open, and nothing fails";
    const [failing, more] = paged(failures, address, "more-failing", 10);
    return [
      html("p", { id: "headline" }, `${verdict}${isFiltered(address) ? ", among what matches" : ""}.`),
      listed("regressed", "Open regressions"),
      failures.length > 0 && section("failures", `Failures (${failures.length})`, ...failing.map(failureElement), more),
      listed("improved", "Improvements"),
      listed("mended", "Mended"),
      listed("accepted", "Accepted"),
      listed("external", "Changes of machine or environment"),
      listed("cleared", "Cleared"),
    ];
  },
};
