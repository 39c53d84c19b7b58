// Lines on two axes, as SVG.

const MARGIN = { left: 62, right: 14, top: 10, bottom: 38 };
const COLOURS = 8;
const MOST_POINTS = 250;

/**
 * Round numbers between two others.
 * @param {number} low
 * @param {number} high
 */
function roundTicks(low, high) {
  const power = 10 ** Math.floor(Math.log10((high - low) / 6));
  const step = power * ([1, 2, 5].find((factor) => (high - low) / (power * factor) <= 6) ?? 10);
  const first = Math.ceil(low / step);
  return Array.from({ length: Math.floor(high / step) - first + 1 }, (_, at) => (first + at) * step);
}

/**
 * Lines that share a colour have other dashes.
 * @param {number} at
 */
function lineStyle(at) {
  return { class: `colour${at % COLOURS}`, "stroke-dasharray": [null, "6 3", "2 3"][Math.floor(at / COLOURS) % 3] };
}

/** @param {Line[]} lines */
function legend(lines) {
  const swatch = (/** @type {number} */ at) =>
    svg("svg", { width: 24, height: 10, "aria-hidden": true }, svg("path", { d: "M0 5h24", ...lineStyle(at) }));
  return html("ul", { class: "legend" }, ...lines.map((line, at) => html("li", {}, swatch(at), line.label)));
}

/**
 * The plot, a layer beneath its lines, and its scales.
 * @param {Line[]} lines
 * @param {object} frame
 * @param {number} frame.width
 * @param {number} frame.height
 * @param {[number, number]} frame.range Of x.
 * @param {[x: number, above: string, below?: string][]} frame.ticks
 * @param {(y: number) => string} frame.format
 * @param {string} frame.description
 */
function plot(lines, { width, height, range: [from, to], ticks, format, description }) {
  const [right, bottom] = [width - MARGIN.right, height - MARGIN.bottom];
  const pointsOf = (/** @type {Line} */ line) => Array.from(line.xs, (at, place) => [at, line.ys[place]]);
  const all = lines.map((line) => pointsOf(line).filter(([, value]) => Number.isFinite(value)));
  const inView = all.map((points) => points.filter(([at]) => from <= at && at <= to));
  const values = (inView.flat().length ? inView : all).flatMap((points) => points.map(([, value]) => value));
  const [least, most] = values.length
    ? [values.reduce((a, b) => Math.min(a, b)), values.reduce((a, b) => Math.max(a, b))]
    : [0, 0];
  const padding = Math.max((most - least) * 0.08, Math.abs(most) * 0.002) || 1;
  const [low, high] = [least >= 0 ? Math.max(0, least - padding) : least - padding, most + padding];
  const x = (/** @type {number} */ at) => MARGIN.left + ((at - from + 0.5) / (to - from + 1)) * (right - MARGIN.left);
  const y = (/** @type {number} */ value) => bottom - ((value - low) / (high - low)) * (bottom - MARGIN.top);

  const axes = svg("g", { class: "axes" });
  for (const value of roundTicks(low, high)) {
    axes.append(svg("path", { d: `M${MARGIN.left} ${y(value)}H${right}` }));
    axes.append(svg("text", { x: MARGIN.left - 6, y: y(value) + 4, "text-anchor": "end" }, format(value)));
  }
  for (const [at, ...texts] of ticks) {
    const middle = Math.min(x(at), width - 34);
    axes.append(svg("path", { d: `M${x(at)} ${bottom}v5` }));
    axes.append(
      ...texts.map((text, row) => svg("text", { x: middle, y: bottom + 18 + 14 * row, "text-anchor": "middle" }, text)),
    );
  }
  const area = { x: MARGIN.left, y: 0, width: right - MARGIN.left, height: bottom };
  const beneath = svg("g");
  const clipped = svg("svg", { ...area, viewBox: Object.values(area).join(" ") }, beneath);
  all.forEach((points, at) => {
    const path = `M${points.map(([place, value]) => `${x(place).toFixed(1)} ${y(value).toFixed(1)}`).join("L")}`;
    const dots = inView[at].length <= MOST_POINTS ? inView[at] : [];
    const circles = dots.map(([place, value]) => svg("circle", { cx: x(place), cy: y(value), r: 2.2 }));
    clipped.append(
      svg("g", { ...lineStyle(at), "data-line": at }, points.length > 0 && svg("path", { d: path }), ...circles),
    );
  });
  const element = svg("svg", { width, height, class: "plot", role: "img", "aria-label": description }, axes, clipped);
  return { element, beneath, x, y, bottom };
}

/**
 * A series' last hundred results, with a mark at a commit.
 * @param {Series} series
 * @param {number} [marked]
 */
function sparkline(series, marked) {
  const [width, height, { xs, ys }] = [140, 26, resultsOf(series)];
  const end = marked === undefined ? xs.length : Math.min(xs.length, resultAt(series, marked) + 50);
  const start = Math.max(0, end - 100);
  const values = [...ys.subarray(start, end)];
  const [least, most] = [Math.min(...values), Math.max(...values)];
  const x = (/** @type {number} */ at) => (2 + (at / Math.max(values.length - 1, 1)) * (width - 4)).toFixed(1);
  const y = (/** @type {number} */ value) =>
    (height - 2 - ((value - least) / (most - least) || 0) * (height - 4)).toFixed(1);
  const mark =
    marked !== undefined && svg("path", { class: "mark", d: `M${x(resultAt(series, marked) - start)} 0v${height}` });
  const line = svg("path", { class: "colour0", d: `M${values.map((value, at) => `${x(at)} ${y(value)}`).join("L")}` });
  return svg("svg", { width, height, class: "sparkline", "aria-hidden": true }, mark, line);
}

/** The width that a plot has inside a section. */
function plotWidth() {
  return Math.max(byId("view").clientWidth - 34, 240);
}
