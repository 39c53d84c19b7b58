// Series over commits, with their changes marked. It zooms by dragging, by pinching and by keys.

const LEAST_DRAG = 8;
const ZOOM_FACTOR = 2;
/** It stays chosen through a zoom. */
let chosenCommit = -1;

/**
 * The commits that the address has in view.
 * @param {URLSearchParams} address
 * @returns {[number, number]}
 */
function zoomOf(address) {
  const ends = [commitNamed(address.get("from"), 0), commitNamed(address.get("to"), DATA.measured - 1)];
  return [Math.min(...ends), Math.max(...ends)];
}

/**
 * @param {number} middle
 * @param {number} width In commits.
 */
function zoomTo(middle, width) {
  const last = DATA.measured - 1;
  const span = Math.min(last, Math.max(2, Math.round(width)));
  const from = Math.min(last - span, Math.max(0, Math.round(middle - span / 2)));
  go({ from: from > 0 ? shortId(from) : null, to: from + span < last ? shortId(from + span) : null });
}

/**
 * Shades what one series' chart has beside its results.
 * @param {Series} series
 * @param {number} scale What its values are divided by.
 * @param {ReturnType<typeof plot>} drawn
 */
function markHistory(series, scale, { beneath, x, y, bottom }) {
  const { xs } = resultsOf(series);
  for (const [start, end, level] of series.levels) {
    const [top, under] = [1, -1]
      .map((side) => y((level * (1 + 2 * side * series.noise)) / scale))
      .sort((a, b) => a - b);
    const [left, right] = [x(xs[start] - 0.5), x(xs[end - 1] + 0.5)];
    beneath.append(svg("rect", { class: "band", x: left, y: top, width: right - left, height: under - top }));
  }
  for (const { span, status, direction, gradual } of CHANGES_OF.get(series) ?? []) {
    const kind = status === "confirmed" || status === "suspected" ? direction : "settled";
    const width = Math.max(3, x(span[1]) - x(span[0]));
    beneath.append(
      svg("rect", {
        class: `${gradual ? "band" : "change"} ${kind}`,
        x: x(span[1]) - width,
        y: 0,
        width,
        height: bottom,
      }),
    );
  }
  for (const [start] of series.settings.slice(1)) {
    beneath.append(svg("path", { class: "setting", d: `M${x(xs[start] - 0.5)} 0V${bottom}` }));
  }
  for (const at of series.failed) {
    beneath.append(svg("path", { class: "failure", d: `M${x(at) - 4} ${bottom - 10}l8 8m0 -8l-8 8` }));
  }
}

/**
 * What a series gave at a commit.
 * @param {Series} series
 * @param {number} commit
 */
function readingAt(series, commit) {
  const [{ xs, ys }, at] = [resultsOf(series), resultAt(series, commit)];
  if (xs[at] !== commit) return series.failed.includes(commit) ? "failed" : "not measured";
  const [, ...setting] = series.settings.findLast(([start]) => start <= at) ?? [];
  const where = setting.map((place) => (place === null ? "" : DATA.settings[place])).filter(Boolean);
  const dirty = series.dirty.includes(at) ? ["with uncommitted changes"] : [];
  return [amount(ys[at], series.unit, 4), ...dirty, ...where].join("; ");
}

/**
 * Calls `select` at a tap, `preview` as a drag goes on, and `zoom` when a drag or a pinch ends. All are given commits.
 * @param {HTMLElement} target
 * @param {(clientX: number) => number} commitAt
 * @param {[number, number]} range
 * @param {{select(at: number): void, preview(from: number, to: number): void}} actions
 */
function followPointers(target, commitAt, [from, to], actions) {
  /** @type {Map<number, {start: number, now: number}>} */
  const pointers = new Map();
  target.addEventListener("pointerdown", (event) => {
    if (event.button) return;
    pointers.set(event.pointerId, { start: event.clientX, now: event.clientX });
    target.setPointerCapture(event.pointerId);
  });
  target.addEventListener("pointermove", (event) => {
    const pointer = pointers.get(event.pointerId);
    if (!pointer) return actions.select(commitAt(event.clientX));
    pointer.now = event.clientX;
    if (pointers.size === 1) actions.preview(commitAt(pointer.start), commitAt(pointer.now));
  });
  target.addEventListener("pointercancel", () => {
    pointers.clear();
    actions.preview(0, 0);
  });
  target.addEventListener("pointerup", () => {
    const [first, second] = pointers.values();
    pointers.clear();
    actions.preview(0, 0);
    if (second) {
      const growth = Math.abs(first.now - second.now) / Math.max(1, Math.abs(first.start - second.start));
      zoomTo(commitAt((first.start + second.start) / 2), (to - from) / growth);
    } else if (first && Math.abs(first.now - first.start) >= LEAST_DRAG) {
      const ends = [commitAt(first.start), commitAt(first.now)];
      zoomTo((ends[0] + ends[1]) / 2, Math.abs(ends[1] - ends[0]));
    } else if (first) {
      actions.select(commitAt(first.now));
    }
  });
}

/**
 * @param {Series[]} chosen
 * @param {Line[]} lines One for each.
 * @param {[number, number]} range
 * @param {(y: number) => string} format
 */
function historyChart(chosen, lines, range, format) {
  const [width, [from, to]] = [plotWidth(), range];
  const count = Math.max(1, Math.min(to - from, Math.floor(width / 150)));
  const places = new Set(Array.from({ length: count + 1 }, (_, at) => Math.round(from + (at * (to - from)) / count)));
  /** @type {[number, string, string][]} */
  const ticks = [...places].map((at) => [at, dateOf(at), shortId(at)]);
  const description = `${chosen.map(titleOf).join(", ")}, from ${shortId(from)} to ${shortId(to)}`;
  const drawn = plot(lines, { width, height: width < 600 ? 260 : 340, range, ticks, format, description });
  if (chosen.length === 1) markHistory(chosen[0], resultsOf(chosen[0]).ys[0] / lines[0].ys[0] || 1, drawn);

  const [cursor, brush] = [svg("path", { class: "cursor" }), svg("rect", { class: "brush", height: drawn.bottom })];
  drawn.beneath.append(cursor, brush);
  const help = "Chart. Left and Right choose a commit, and plus and minus zoom.";
  const chart = html("div", { id: "chart", tabindex: 0, role: "application", "aria-label": help }, drawn.element);
  const readout = html("div", { id: "readout", "aria-live": "polite" });
  let selected = -1;
  const select = (/** @type {number} */ at) => {
    const commit = Math.min(to, Math.max(from, Math.round(at)));
    if (commit === selected) return;
    selected = commit;
    chosenCommit = commit;
    cursor.setAttribute("d", `M${drawn.x(commit)} 0V${drawn.bottom}`);
    const readings = chosen.map((one) => `${chosen.length > 1 ? `${titleOf(one)}: ` : ""}${readingAt(one, commit)}`);
    readout.replaceChildren(commitElement(commit), ...readings.map((text) => html("div", {}, text)));
  };
  const preview = (/** @type {number} */ one, /** @type {number} */ other) =>
    filled(brush, { x: drawn.x(Math.min(one, other)), width: Math.abs(drawn.x(one) - drawn.x(other)) }, []);
  const commitAt = (/** @type {number} */ clientX) =>
    (clientX - chart.getBoundingClientRect().left - drawn.x(0)) / (drawn.x(1) - drawn.x(0));
  select(from <= chosenCommit && chosenCommit <= to ? chosenCommit : to);
  followPointers(chart, commitAt, range, { select, preview });

  const [span, middle] = [to - from, (from + to) / 2];
  /** @type {Record<string, () => void>} */
  const keys = {
    ArrowLeft: () => select(selected - 1),
    ArrowRight: () => select(selected + 1),
    Home: () => select(from),
    End: () => select(to),
    "+": () => zoomTo(selected, span / ZOOM_FACTOR),
    "-": () => zoomTo(middle, span * ZOOM_FACTOR),
  };
  chart.addEventListener("keydown", (event) => {
    if (!keys[event.key] || event.altKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    keys[event.key]();
  });
  const controls = [
    button("zoom-in", "Zoom in", keys["+"]),
    button("zoom-out", "Zoom out", keys["-"]),
    button("earlier", "Earlier", () => zoomTo(middle - span / 2, span)),
    button("later", "Later", () => zoomTo(middle + span / 2, span)),
    button("whole", "Show all", () => go({ from: null, to: null })),
  ];
  return [chart, html("div", { class: "controls" }, ...controls, quiet("Drag or pinch to zoom.")), readout];
}
