// The address holds all that is shown, so that any view can be shared, and Back works.

/** @typedef {Record<string, string | string[] | null>} AddressChanges */

const FILTERS = ["q", "device", "model", "metric"];
const PAGE_SIZE = 50;

function currentAddress() {
  return new URLSearchParams(location.hash.slice(1));
}

/**
 * The present address with these changes. An empty value removes its parameter.
 * @param {AddressChanges} changes
 */
function addressWith(changes) {
  const address = currentAddress();
  for (const [name, value] of Object.entries(changes)) {
    address.delete(name);
    for (const one of [value].flat()) if (one) address.append(name, one);
  }
  return `#${address}`;
}

/**
 * @param {AddressChanges} changes
 * @param {boolean} isAStep Whether Back should undo just this.
 */
function go(changes, isAStep = true) {
  const next = addressWith(changes);
  if (next === location.hash) return;
  history[isAStep ? "pushState" : "replaceState"](null, "", next);
  draw();
}

/**
 * The address of these series' chart. The whole history is in view.
 * @param {Series[]} series
 */
function chartAddress(series) {
  return addressWith({ view: "chart", s: series.map((one) => one.key), from: null, to: null, relative: null });
}

/** @param {Series} series */
function seriesLink(series) {
  return html("a", { href: chartAddress([series]) }, titleOf(series));
}

/**
 * Whether something passes the address's filters. Each word may be in any of its fields.
 * @param {URLSearchParams} address
 */
function filterOf(address) {
  const words = (address.get("q") ?? "").toLowerCase().split(/\s+/).filter(Boolean);
  const [device, model, metric] = FILTERS.slice(1).map((name) => address.get(name));
  return (/** @type {Pick<Series, "name" | "device"> & Partial<Series>} */ one) => {
    const text = `${one.name} ${one.device} ${one.metric ?? ""}`.toLowerCase();
    const isOfModel = one.model ? one.model === model : one.name === model || one.name.startsWith(`${model}-b`);
    const fits = (!device || one.device === device) && (!model || isOfModel);
    return fits && (!metric || (one.metric ?? metric) === metric) && words.every((word) => text.includes(word));
  };
}

/** @param {URLSearchParams} address */
function isFiltered(address) {
  return FILTERS.some((name) => address.get(name)?.trim());
}

function nothingMatches() {
  const clear = button("clear", "Clear the filters", () => go(Object.fromEntries(FILTERS.map((name) => [name, null]))));
  return html(
    "p",
    { id: "nothing" },
    ...(DATA.series.length ? ["No series matches these filters. ", clear] : ["There are no series."]),
  );
}

/**
 * As many items as the address asks for, and a button for more if there are any.
 * @template T
 * @param {T[]} items
 * @param {URLSearchParams} address
 * @param {string} name
 * @returns {[T[], Child]}
 */
function paged(items, address, name = "rows", size = PAGE_SIZE) {
  const count = Number(address.get(name)) || size;
  const more = () => go({ [name]: String(count + 4 * size) }, false);
  return [items.slice(0, count), items.length > count && button(name, `Show more of ${items.length}`, more)];
}
