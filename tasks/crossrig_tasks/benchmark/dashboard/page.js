// The filters, the overview and the choice of series. They are kept in the address, so that a view can be shared.
"use strict";

const ROWS = 100;
const MOST_CURVES = 12;
const MOST_EVENTS = 50;
const FILTERS = ["name", "device", "model", "metric"];
const byId = (id) => document.getElementById(id);
const drawn = new Map();
let shown = ROWS;
let chosen = null;

/** Strings among the children become text nodes. */
function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function commitLink(at) {
  const id = commitUrl ? element("a", { href: addressOf(at), target: "_blank", rel: "noopener" }, short(at)) : short(at);
  return element("span", { title: commits[at].subject }, id, " ", commits[at].subject);
}

const changeText = (tag, one, share) => element(tag, { className: isWorse(one, share) ? "worse" : "better" }, percent(share));

function trend(one) {
  const values = one.values.slice(-4 * recent);
  const [low, high] = [Math.min(...values), Math.max(...values)];
  const height = Math.max(high - low, 0.1 * high) || 1;
  const points = values.map((value, n) => `${(120 * n) / (values.length - 1 || 1)},${11 - (20 * (value - (low + high) / 2)) / height}`);
  const [picture, line] = ["svg", "polyline"].map((tag) => document.createElementNS("http://www.w3.org/2000/svg", tag));
  line.setAttribute("points", points.join(" "));
  picture.append(line);
  return picture;
}

function row(one) {
  const { level, high } = levelsOf(one).at(-1);
  const step = stepsOf(one).at(-1);
  const fails = one.failures.at(-1) > one.at.at(-1);
  const figure = (content) => element("td", { className: "figure" }, content);
  const made = element(
    "tr",
    { tabIndex: 0, series: one },
    element("td", { title: one.name }, one.name),
    element("td", {}, one.device + (one.emulated ? " (emulated)" : "")),
    element("td", {}, one.metric),
    figure(fails ? element("span", { className: "worse" }, "failed") : amount(one, one.values.at(-1))),
    figure(high > level ? `±${(100 * (high / level - 1)).toFixed(1)}%` : ""),
    figure(one.recent ? changeText("span", one, one.recent) : ""),
    element("td", {}, step ? commitLink(step.at) : ""),
    element("td", {}, trend(one)),
  );
  made.onclick = (event) => event.target.closest("a") || choose(one, true);
  made.onkeydown = (event) => event.key === "Enter" && made.onclick(event);
  return made;
}

function events(one) {
  const steps = stepsOf(one).map(({ at, after, change }) => [
    at, changeText("b", one, change), at - after > 1 ? `after ${short(after)}, by ` : "", commitLink(at),
  ]);
  const settings = one.settings.slice(1).map(([n, text]) => [
    one.at[n], element("b", {}, "environment"), commitLink(one.at[n]), element("span", { className: "quiet" }, ` Now ${text}`),
  ]);
  const newest = [...steps, ...settings].sort((a, b) => b[0] - a[0]).slice(0, MOST_EVENTS);
  return newest.map(([, ...parts]) => element("li", {}, ...parts));
}

/** The old charts of a place are let go first, or their listeners would pile up. */
function redraw(place, specifications) {
  for (const chart of drawn.get(place) ?? []) chart.then((old) => old.finalize());
  const frames = specifications.map(() => element("div", { className: "chart" }));
  byId(place).replaceChildren(...frames);
  drawn.set(place, frames.map((frame, n) => draw(frame, specifications[n])));
}

function choose(one, scroll) {
  byId("detail").hidden = !one;
  for (const line of byId("rows").children) line.ariaCurrent = line.series === one;
  if (one && one !== chosen) {
    byId("title").textContent = one.name;
    const results = `${one.values.length} results, the last of ${short(one.at.at(-1))}`;
    byId("about").textContent = [one.metric, one.device, results, one.settings.at(-1)[1]].filter(Boolean).join(" · ");
    byId("events").replaceChildren(...events(one));
    redraw("chart", [historyChart(one)]);
  }
  chosen = one;
  const state = [...FILTERS.map((name) => [name, byId(name).value]), ["series", one?.key]];
  history.replaceState(null, "", `#${new URLSearchParams(state.filter(([, value]) => value))}`);
  if (scroll) byId("detail").scrollIntoView({ block: "nearest" });
}

function fits(one, names) {
  const text = byId("name").value.toLowerCase();
  return one.name.toLowerCase().includes(text) && names.every((name) => ["", one[name]].includes(byId(name).value));
}

function showCurves() {
  const groups = new Map();
  for (const one of series.filter((one) => one.metric === "time" && one.batch && fits(one, ["device", "model"]))) {
    const key = JSON.stringify([one.model, one.device]);
    groups.set(key, [...(groups.get(key) ?? []), one]);
  }
  const curves = [...groups.values()].filter((sized) => new Set(sized.map(({ batch }) => batch)).size > 1);
  byId("throughput").hidden = !curves.length;
  redraw("curves", curves.slice(0, MOST_CURVES).map(throughputChart));
  if (curves.length > MOST_CURVES) {
    byId("curves").append(element("p", { className: "quiet" }, `${curves.length - MOST_CURVES} more: choose a model or a device.`));
  }
}

function showRows(wanted) {
  const matching = series.filter((one) => fits(one, FILTERS.slice(1)));
  byId("matching").textContent = `${matching.length} of ${series.length} series`;
  byId("rows").replaceChildren(...matching.slice(0, shown).map(row));
  byId("more").hidden = matching.length <= shown;
  choose(matching.includes(wanted) ? wanted : matching[0]);
}

function readAddress() {
  const state = new URLSearchParams(location.hash.slice(1));
  for (const name of FILTERS) byId(name).value = state.get(name) ?? "";
  showRows(series.find(({ key }) => key === state.get("series")));
  showCurves();
}

for (const name of FILTERS.slice(1)) {
  const values = [...new Set(series.map((one) => one[name]))].filter(Boolean).sort();
  byId(name).append(new Option("all", ""), ...values.map((value) => new Option(value, value)));
}
let pending;
byId("filters").oninput = () => {
  shown = ROWS;
  showRows(chosen);
  clearTimeout(pending);
  pending = setTimeout(showCurves, 200);
};
byId("more").onclick = () => {
  shown += ROWS;
  showRows(chosen);
};
byId("recent").title = `The change points among a series' last ${recent} results, together`;
byId("extent").append(`${commits.length} commits, up to `, commitLink(commits.length - 1), dayOf(commits.length - 1).replace(/^./, " · $&"));
byId("failing").textContent = failing.length ? `Failed, and never timed: ${failing.join(", ")}` : "";
window.onhashchange = readAddress;
readAddress();
