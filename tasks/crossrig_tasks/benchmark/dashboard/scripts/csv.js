// Saving a view's figures as CSV.

/**
 * A spreadsheet would take text that starts with one of these signs for a formula.
 * @param {Row[number]} value
 */
function csvCell(value) {
  if (typeof value !== "string") return value === null || !Number.isFinite(value) ? "" : String(value);
  return `"${(/^\s*[=+\-@]|^[\t\r]/.test(value) ? `'${value}` : value).replaceAll('"', '""')}"`;
}

/**
 * @param {string} name
 * @param {() => Row[]} rows With their header.
 */
function csvButton(name, rows) {
  return button("csv", "Export as CSV", () => {
    const lines = rows().map((row) => `${row.map(csvCell).join(",")}\r\n`);
    const href = URL.createObjectURL(new Blob(lines, { type: "text/csv" }));
    html("a", { href, download: `${name}.csv` }).click();
    URL.revokeObjectURL(href);
  });
}

const SERIES_COLUMNS = ["name", "metric", "device", "unit"];

/** @param {Series} series */
function seriesCells(series) {
  return [series.name, series.metric, series.device, series.unit];
}
