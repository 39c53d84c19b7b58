// Each model's runtimes against its devices, and its throughput against its batch size.

/**
 * What comes before "+" is the model and its sizes. After it are the configs, and the device's name if it has several.
 * @param {Series} series
 */
function partsOf(series) {
  const [, size, configs] = /^([^+]*)\+?([^@]*)/.exec(series.name) ?? [];
  return {
    size,
    runtime: configs
      .split(",")
      .filter((part) => part !== series.device)
      .join(","),
  };
}

/** @param {Series[]} own One model's, of one metric. */
function runtimesTable(own) {
  const devices = [...new Set(own.map((one) => one.device))].sort();
  const byRow = Map.groupBy(own, (one) => Object.values(partsOf(one)).join(" "));
  const rows = [...byRow].sort(([a], [b]) => a.localeCompare(b, "en", { numeric: true }));
  const cell = (/** @type {Series} */ one) => {
    const [latest, href] = [latestOf(one), chartAddress([one])];
    const text = latest === undefined ? "failing" : amount(latest, one.unit) + (one.emulated ? " (emulated)" : "");
    return html("a", { href, class: latest === undefined && "worse" }, text);
  };
  const cells = rows.map(([name, row]) => [
    html("a", { href: chartAddress(row) }, name),
    ...devices.map((device) => row.filter((one) => one.device === device).flatMap((one) => [cell(one), " "])),
  ]);
  return table(
    `Runtimes of ${own[0].model}`,
    ["Runtime", ...devices.map((device) => `#${device || "Compiled"}`)],
    cells,
  );
}

/**
 * What fails now has no throughput.
 * @param {Series[]} own One model's times.
 */
function throughputPlot(own) {
  const running = own.filter((one) => one.batch && latestOf(one)).sort((a, b) => (a.batch ?? 0) - (b.batch ?? 0));
  const batches = [...new Set(running.map((one) => one.batch))];
  if (batches.length < 2) return [];
  const shapeOf = (/** @type {Series} */ one) => partsOf(one).size.slice(`${one.model}-b${one.batch}`.length + 1);
  const curves = Map.groupBy(running, (one) => `${shapeOf(one)} ${partsOf(one).runtime} on ${one.device}`.trim());
  const lines = [...curves].map(([label, points]) => ({
    label,
    xs: points.map((one) => batches.indexOf(one.batch)),
    ys: points.map((one) => ((one.batch ?? 0) * 1e9) / (latestOf(one) ?? 0)),
  }));
  const { element } = plot(lines, {
    width: Math.min(plotWidth(), 720),
    height: 240,
    range: [0, batches.length - 1],
    ticks: batches.map((batch, at) => [at, String(batch)]),
    format: (value) => amount(value, ""),
    description: `Items per second of ${own[0].model}, against batch size`,
  });
  return [html("h3", {}, "Items per second, against batch size"), legend(lines), element];
}

/** @type {View} */
const MODELS = {
  title: "Models",
  isFiltered: true,
  draw(address) {
    const [metric, passes] = [address.get("metric") || "time", filterOf(address)];
    if (!DATA.series.some((one) => one.model)) return [html("p", {}, "This history has no models.")];
    const matching = DATA.series.filter((one) => one.model && !one.removed && one.metric === metric && passes(one));
    if (!matching.length) return [nothingMatches()];
    const [shown, more] = paged([...Map.groupBy(matching, (one) => one.model)], address, "models", 5);
    const csv = () => [
      ["model", "runtime", ...SERIES_COLUMNS, "latest"],
      ...matching.map((one) => [...Object.values(partsOf(one)), ...seriesCells(one), latestOf(one) ?? null]),
    ];
    return [
      html("div", { class: "controls" }, csvButton("models", csv)),
      ...shown.map(([model, own], at) =>
        section(
          `model-${at}`,
          `${model}: ${metric}`,
          runtimesTable(own),
          ...(metric === "time" ? throughputPlot(own) : []),
        ),
      ),
      more,
    ];
  },
};
