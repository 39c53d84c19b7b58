// Draws the page's profile with d3-flame-graph. Names reach the page only as text.
const {title, sides, unit, root} = JSON.parse(document.getElementById("data").textContent);
const element = (selector) => document.querySelector(selector);
const isDifferential = sides.length > 1;
const SCALES = {
  ns: [[1e9, " s"], [1e6, " ms"], [1e3, " us"], [1, " ns"]],
  bytes: [[1e9, " GB"], [1e6, " MB"], [1e3, " kB"], [1, " B"]],
  "%": [[1, "%"]],
};
let shown = sides.length - 1;
let chart;

function amount(value) {
  if (!SCALES[unit]) return Math.round(value).toLocaleString("en");
  const [scale, name] = SCALES[unit].find(([scale]) => value >= scale) ?? SCALES[unit].at(-1);
  return `${Number((value / scale).toPrecision(3))}${name}`;
}

function label({data: {name, file, costs}}) {
  const share = `${(100 * costs[shown] / root.costs[shown]).toFixed(1)}%`;
  const figures = unit === "%" ? share : `${costs.map(amount).join(" → ")}, ${share} of ${isDifferential ? sides[shown] : "all"}`;
  return `${name}${file ? ` (${file})` : ""}: ${figures}`;
}

const largestCaused = (node) => node.children.reduce((most, one) => Math.max(most, largestCaused(one)), Math.abs(node.caused));
const mostCaused = largestCaused(root);

function colour({data: {caused}, highlight}, usual) {
  if (highlight) return "#e9a3f5";
  if (!isDifferential) return usual;
  const strength = caused && 0.25 + 0.75 * Math.abs(caused) / mostCaused;
  return d3.interpolateRgb("#e4e6e9", caused > 0 ? "#f4776c" : "#74abee")(strength);
}

const withWidths = (node) => ({...node, value: node.costs[shown], children: node.children.map(withWidths)});

function search() {
  const text = element("#search").value;
  if (text) return chart.search(text);
  chart.clear();
  element("#matched").textContent = "";
}

function draw() {
  element("#graph").replaceChildren();
  chart = (flamegraph.default ?? flamegraph)()
    .width(element("#graph").clientWidth)
    .cellHeight(20)
    .minFrameSize(0.5)
    .transitionDuration(0)
    .inverted(true)
    .sort(true)
    .label(label)
    .setColorMapper(colour)
    .setDetailsHandler((text) => text && (element("#details").textContent = text))
    .setSearchMatch(({data}, text) => Boolean(text) && `${data.name} ${data.file}`.toLowerCase().includes(text.toLowerCase()))
    .setSearchHandler((_, matched, total) => {
      element("#matched").textContent = `${(100 * matched / total).toFixed(1)}% matches`;
    });
  d3.select("#graph").datum(withWidths(root)).call(chart);
  search();
}

document.title = element("h1").textContent = title;
element("#legend").hidden = element("#widths").hidden = !isDifferential;
element("select").append(...sides.map((name, at) => new Option(name, at, false, at === shown)));
element("select").addEventListener("change", ({target}) => {
  shown = Number(target.value);
  draw();
});
element("#search").addEventListener("input", search);
element("#reset").addEventListener("click", () => chart.resetZoom());
addEventListener("resize", draw);
draw();
