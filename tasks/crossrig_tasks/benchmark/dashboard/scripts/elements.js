// Making elements. Text is only ever added as text.

/** @type {Record<string, Intl.NumberFormat>} Making one is slow. */
const FORMATS = {};

/**
 * @template {Element} T
 * @param {T} made
 * @param {Record<string, string | number | boolean | null | undefined>} attributes
 * @param {Child[]} children
 */
function filled(made, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (value !== false && value !== null && value !== undefined) made.setAttribute(name, String(value));
  }
  for (const child of children) if (child) made.append(child);
  return made;
}

/**
 * @template {keyof HTMLElementTagNameMap} K
 * @param {K} tag
 * @param {Parameters<typeof filled>[1]} attributes
 * @param {Child[]} children
 */
function html(tag, attributes = {}, ...children) {
  return filled(document.createElement(tag), attributes, children);
}

/**
 * @template {keyof SVGElementTagNameMap} K
 * @param {K} tag
 * @param {Parameters<typeof filled>[1]} attributes
 * @param {Child[]} children
 */
function svg(tag, attributes = {}, ...children) {
  return filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/** @param {string} id */
function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * The id lets it keep the focus when its view is drawn again.
 * @param {string} id
 * @param {string} text
 * @param {() => void} action
 */
function button(id, text, action) {
  const made = html("button", { id, type: "button" }, text);
  made.addEventListener("click", action);
  return made;
}

/**
 * A list that sets the parameter of the address that has its id.
 * @param {string} id
 * @param {string} label
 * @param {[value: string, text: string][]} options
 * @param {string} chosen
 */
function choice(id, label, options, chosen) {
  const list = html(
    "select",
    { id },
    ...options.map(([value, text]) => new Option(text, value, false, value === chosen)),
  );
  list.addEventListener("change", () => go({ [id]: list.value }));
  return html("label", {}, label, list);
}

/**
 * On a narrow screen, each cell shows its column's name. A name that starts with "#" is that of a column of figures.
 * @param {string} caption
 * @param {string[]} header
 * @param {(Child | Child[])[][]} rows
 */
function table(caption, header, rows) {
  const names = header.map((name) => name.replace(/^#/, ""));
  const kinds = header.map((name) => name.startsWith("#") && "figure");
  const body = rows.map(([first, ...others]) => {
    const cells = others.map((cell, at) =>
      html("td", { class: kinds[at + 1], "data-name": names[at + 1] }, ...[cell].flat()),
    );
    return html("tr", {}, html("th", { scope: "row" }, ...[first].flat()), ...cells);
  });
  const head = html("tr", {}, ...names.map((name, at) => html("th", { scope: "col", class: kinds[at] }, name)));
  return html("table", { "aria-label": caption }, html("thead", {}, head), html("tbody", {}, ...body));
}

/**
 * @param {string} id
 * @param {string} title
 * @param {Child[]} children
 */
function section(id, title, ...children) {
  return html("section", { id }, html("h2", {}, title), ...children);
}

/** @param {Child[]} children */
function quiet(...children) {
  return html("p", { class: "quiet" }, ...children);
}

/**
 * @param {number} count
 * @param {string} noun
 */
function counted(count, noun) {
  return `${count.toLocaleString("en")} ${noun}${count === 1 || noun.endsWith("s") ? "" : "s"}`;
}

/**
 * @param {number} value
 * @param {string} unit
 * @param {number} digits
 */
function amount(value, unit, digits = 3) {
  const units = { ns: ["ns", "µs", "ms", "s"], bytes: ["B", "kB", "MB", "GB"] }[unit] ?? [unit];
  const power = Math.max(0, Math.min(units.length - 1, Math.floor(Math.log10(Math.abs(value) || 1) / 3)));
  const figure = value / 1000 ** power;
  const kept = units.length > 1 ? digits : digits + 2;
  const notation = Math.abs(figure) >= 1e6 ? "compact" : "standard";
  FORMATS[notation + kept] ??= new Intl.NumberFormat("en", { maximumSignificantDigits: kept, notation });
  return `${FORMATS[notation + kept].format(figure)} ${units[power]}`.trim();
}

/** @param {number | null} share */
function percent(share) {
  if (share === null || !Number.isFinite(share)) return "from zero";
  if (!share) return "0%";
  return `${share < 0 ? "−" : "+"}${Math.abs(100 * share).toFixed(Math.abs(share) < 0.01 ? 2 : 1)}%`;
}
