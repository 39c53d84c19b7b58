// The Vega-Lite specifications. Text from results goes in only as data, never as an expression or a field's name.
"use strict";

const { commits, series, failing, commitUrl, recent } = JSON.parse(document.getElementById("data").textContent);
const [BLUE, RED, GREEN, AMBER] = ["#2f62c4", "#c22f3e", "#1b7f4b", "#b26b00"];
const CONFIG = {
  font: "system-ui, sans-serif",
  view: { stroke: null },
  axis: { gridColor: "#eef0f4", domainColor: "#c5cbd6", tickColor: "#c5cbd6", labelColor: "#626b7b", titleColor: "#626b7b" },
};

const short = (at) => commits[at].id.slice(0, 8);
const addressOf = (at) => commitUrl?.replaceAll("{commit}", commits[at].id);
const dayOf = (at) => (commits[at].time ? new Date(commits[at].time * 1000).toISOString().slice(0, 10) : "");
const percent = (share) => `${share > 0 ? "+" : ""}${(100 * share).toFixed(Math.abs(share) < 0.0005 ? 3 : 1)}%`;
const levelsOf = (one) => one.segments.map(([start, end, level, low, high]) => ({ start, end, level, low, high }));

const isWorse = (one, share) => (one.better === "higher" ? share < 0 : share > 0);

function unitOf({ unit }, value) {
  const units = unit === "ns" ? ["ns", "µs", "ms", "s"] : unit === "bytes" ? ["B", "kB", "MB", "GB"] : [unit];
  const power = Math.min(units.length - 1, Math.max(0, Math.floor(Math.log10(Math.abs(value) || 1) / 3)));
  return [1000 ** power, units[power]];
}

function amount(one, value) {
  const [scale, unit] = unitOf(one, value);
  return unit ? `${Number((value / scale).toPrecision(4))} ${unit}` : String(value);
}

/** Each change point, with the places of the commits that it may have come from. */
function stepsOf(one) {
  const levels = levelsOf(one);
  return levels.slice(1).map(({ start, level }, before) => ({
    at: one.at[start],
    after: one.at[start - 1],
    change: (level - levels[before].level) / Math.abs(levels[before].level || level),
  }));
}

function historyChart(one) {
  const [scale, unit] = unitOf(one, one.values.at(-1));
  const about = (at) => ({ at, commit: short(at), subject: commits[at].subject, date: dayOf(at), address: addressOf(at) });
  const dirty = new Set(one.dirty);
  const points = one.at.map((at, n) => ({
    ...about(at),
    value: one.values[n] / scale,
    result: amount(one, one.values[n]) + (dirty.has(n) ? ", with uncommitted changes" : ""),
  }));
  const bands = levelsOf(one).map(({ start, end, level, low, high }) => ({
    at: one.at[start] - 0.5, to: one.at[end - 1] + 0.5, value: level / scale, low: low / scale, high: high / scale,
  }));
  const steps = stepsOf(one).map(({ at, change }) => ({
    ...about(at), at: at - 0.5, result: percent(change), colour: isWorse(one, change) ? RED : GREEN,
  }));
  const settings = one.settings.slice(1).map(([n, text]) => ({ ...about(one.at[n]), at: one.at[n] - 0.5, result: text }));
  const failures = one.failures.map((at) => ({ ...about(at), result: "failed" }));

  const domain = [Math.min(one.at[0], ...one.failures) - 0.5, Math.max(one.at.at(-1), ...one.failures) + 0.5];
  const axis = { title: "commit", grid: false, tickMinStep: 1, tickCount: 10, labelExpr: "ids[datum.value] || ''" };
  const x = { field: "at", type: "quantitative", scale: { domain, nice: false }, axis };
  const y = { field: "value", type: "quantitative", scale: { zero: false, padding: 14 }, title: unit || one.metric };
  const told = {
    tooltip: ["result", "commit", "subject", "date"].map((field) => ({ field })),
    ...(commitUrl && { href: { field: "address" } }),
  };
  const layer = (name, values, mark, encoding, more) => ({
    name, data: { values }, mark: { clip: true, aria: false, ...mark }, encoding: { x, ...encoding }, ...more,
  });
  const colour = { field: "colour", scale: null };
  const zoom = { type: "interval", encodings: ["x"], zoom: "wheel![event.shiftKey]" };
  return {
    width: "container",
    height: 230,
    params: [{ name: "ids", value: commits.map((_, at) => short(at)) }],
    layer: [
      layer("band", bands, { type: "rect", color: BLUE, opacity: 0.2 }, { x2: { field: "to" }, y: { ...y, field: "low" }, y2: { field: "high" } }),
      layer("level", bands, { type: "rule", color: BLUE, strokeWidth: 1.5 }, { x2: { field: "to" }, y }),
      layer("points", points, { type: "circle", color: BLUE, size: points.length > 200 ? 12 : 40 }, { y, ...told }, {
        params: [{ name: "zoom", select: zoom, bind: "scales" }],
      }),
      layer("settings", settings, { type: "rule", color: AMBER, strokeWidth: 2, strokeDash: [5, 4] }, told),
      layer("steps", steps, { type: "rule", strokeWidth: 2 }, { color: colour, ...told }),
      layer("sizes", steps.length > 12 ? [] : steps, { type: "text", align: "right", dx: -5, y: 8, fontWeight: 600 }, {
        text: { field: "result" }, color: colour,
      }),
      layer("failures", failures, { type: "point", shape: "triangle", filled: true, color: RED, size: 70, y: 222 }, told),
    ],
  };
}

/** `sized` are the times of one model on one device. */
function throughputChart(sized) {
  const values = sized.map((one) => ({
    batch: one.batch,
    config: one.name.replace(/^[^+]*\+/, ""),
    "items/s": Number(((one.batch * 1e9) / one.values.at(-1)).toPrecision(4)),
    commit: short(one.at.at(-1)),
  }));
  const batches = [...new Set(values.map(({ batch }) => batch))];
  return {
    width: "container",
    height: 200,
    title: { text: `${sized[0].model} on ${sized[0].device}`, anchor: "start" },
    data: { values },
    mark: { type: "line", point: true },
    encoding: {
      x: { field: "batch", type: "quantitative", scale: { type: "log", base: 2, nice: false }, axis: { values: batches } },
      y: { field: "items/s", type: "quantitative" },
      color: { field: "config", legend: { orient: "bottom", title: null, columns: 3 } },
      tooltip: Object.keys(values[0]).map((field) => ({ field })),
    },
  };
}

/** With `ast`, Vega interprets its expressions, since the page may not use `eval`. */
function draw(element, specification) {
  const options = { actions: false, ast: true, renderer: "svg", config: CONFIG, loader: { target: "_blank", rel: "noopener" } };
  return vegaEmbed(element, specification, options);
}
