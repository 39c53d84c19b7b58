// Draws the view that the address names, whenever that changes.

/** @type {Record<string, View>} */
const VIEWS = { today: TODAY, series: SERIES_LIST, chart: CHART, commits: COMMITS, models: MODELS };
let drawnView = "";
let drawnWidth = 0;

/** @param {string} name */
function filterField(name) {
  return /** @type {HTMLInputElement | HTMLSelectElement} */ (byId(name));
}

function draw() {
  const address = currentAddress();
  const name = Object.keys(VIEWS).find((one) => one === address.get("view")) ?? "today";
  const [view, main, focused] = [VIEWS[name], byId("view"), document.activeElement];
  for (const link of byId("views").querySelectorAll("a")) {
    link.href = addressWith({ view: link.dataset.view ?? "", rows: null });
    link.ariaCurrent = link.dataset.view === name ? "page" : null;
  }
  for (const filter of FILTERS) filterField(filter).value = address.get(filter) ?? "";
  byId("filters").hidden = !view.isFiltered;
  document.title = `${view.title} · Benchmarks`;
  drawnWidth = main.clientWidth;
  const hadFocus = main.contains(focused);
  main.replaceChildren();
  filled(main, {}, view.draw(address));
  if (hadFocus) (document.getElementById(focused?.id ?? "") ?? main).focus({ preventScroll: true });
  if (drawnView && drawnView !== name) scrollTo(0, 0);
  drawnView = name;
  const matching = DATA.series.filter(filterOf(address)).length;
  byId("matching").textContent = isFiltered(address)
    ? `${counted(matching, "series")} of ${DATA.series.length} match`
    : "";
}

function start() {
  const last = DATA.measured - 1;
  const extent = `${counted(DATA.series.length, "series")} over ${counted(DATA.measured, "commit")}`;
  filled(byId("extent"), {}, last < 0 ? [extent] : [`${extent}, up to `, commitElement(last)]);
  filled(
    byId("notes"),
    {},
    DATA.notes.map((note) => html("p", {}, note)),
  );
  filled(
    byId("views"),
    {},
    Object.entries(VIEWS).map(([name, view]) => html("a", { "data-view": name }, view.title)),
  );
  for (const name of /** @type {const} */ (["device", "model", "metric"])) {
    const values = [...new Set(DATA.series.map((one) => one[name]))].filter(Boolean).sort();
    filled(byId(name), {}, [new Option("All", ""), ...values.map((value) => new Option(value, value))]);
    byId(name).addEventListener("change", () => go({ [name]: filterField(name).value, rows: null }));
  }
  // Back undoes a search as a whole, and not letter by letter.
  let isTyping = false;
  byId("q").addEventListener("input", () => {
    go({ q: filterField("q").value, rows: null }, !isTyping);
    isTyping = true;
  });
  const endTyping = () => {
    isTyping = false;
  };
  byId("q").addEventListener("blur", endTyping);
  addEventListener("hashchange", () => {
    endTyping();
    draw();
  });
  addEventListener("resize", () => byId("view").clientWidth !== drawnWidth && draw());
  draw();
}

start();
