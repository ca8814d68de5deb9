// What reports and the dashboard share: charts, sorting, and the theme.

const config = JSON.parse(document.getElementById("chart-config").textContent);
const views = new Map();
let held = false;

async function drawPanel(panel) {
  const width = panel.clientWidth;
  if (!width || !window.vegaEmbed || width === views.get(panel)?.width) return;
  views.get(panel)?.finalize();
  const spec = JSON.parse(panel.nextElementSibling.textContent);
  const params = [{ name: "room", value: width - 20 }];
  const sized = { ...spec, config, params, width, padding: 0, autosize: { type: "fit-x", contains: "padding" } };
  // With `ast`, expressions are interpreted, so that the page's policy can forbid eval.
  const options = { mode: "vega-lite", renderer: "svg", actions: false, ast: true };
  const { finalize } = await vegaEmbed(panel, sized, { ...options, tooltip: { disableDefaultStyle: true } });
  views.set(panel, { width, finalize });
}

let drawing = Promise.resolve();

/** Draws each panel that is new or has changed width, yielding to the browser between them. */
export function drawCharts() {
  delete document.body.dataset.drawn;
  const mine = (drawing = drawing.then(async () => {
    for (const [panel, view] of views) {
      if (!panel.isConnected) {
        view.finalize();
        views.delete(panel);
      }
    }
    for (const panel of document.querySelectorAll(".panel")) {
      if (held) return;
      await drawPanel(panel).catch(console.error);
      await new Promise((next) => setTimeout(next));
    }
    if (mine === drawing) document.body.dataset.drawn = "";
  }));
}

/** While held, no chart is drawn. */
export function holdCharts(hold) {
  held = hold;
  if (!hold) drawCharts();
}

const collator = new Intl.Collator("en", { numeric: true });

function sortBy(header) {
  const numeric = header.classList.contains("figure");
  const before = header.getAttribute("aria-sort");
  const falling = before ? before === "ascending" : numeric;
  for (const other of header.parentNode.cells) other.removeAttribute("aria-sort");
  header.setAttribute("aria-sort", falling ? "descending" : "ascending");
  const body = header.closest("table").tBodies[0];
  const keyed = [...body.rows].map((row) => {
    const cell = row.cells[header.cellIndex];
    return { row, key: numeric ? cell.dataset.order : cell.textContent };
  });
  const order = numeric ? (a, b) => a - b : collator.compare;
  // Empty cells go last either way.
  keyed.sort((a, b) => !a.key - !b.key || (falling ? -1 : 1) * order(a.key, b.key));
  body.append(...keyed.map(({ row }) => row));
}

document.addEventListener("click", ({ target }) => {
  if (target.closest("[data-sort]")) sortBy(target.closest("th"));
  target.closest("[data-unfold]")?.parentNode.classList.remove("folded");
  if (target.closest("#theme")) {
    const root = document.documentElement.dataset;
    root.theme = root.theme === "dark" ? "light" : "dark";
  }
});

let resizing;
addEventListener("resize", () => {
  clearTimeout(resizing);
  resizing = setTimeout(drawCharts, 150);
});
drawCharts();
