// Moves between the dashboard's views.

import { $, ask, attempt, say } from "./asking.js";
import { showHistory } from "./history.js";
import { startMeasuring } from "./measure.js";
import { drawCharts } from "../page.js";

const query = () => new URLSearchParams(location.hash.split("?")[1]);

async function showRuns() {
  const asked = location.hash;
  $("#by").value = query().get("by") ?? "";
  $("#metric").value = query().get("metric") ?? "score";
  $("#page").innerHTML = '<p class="title about">Reading…</p>';
  try {
    const { html } = await ask(`view?${query()}`);
    if (location.hash !== asked) return;
    $("#page").innerHTML = html;
  } catch (error) {
    $("#page").replaceChildren();
    throw error;
  }
  await import("../charts.js");
  drawCharts();
}

function route() {
  const wanted = location.hash.slice(1).split("?")[0];
  const name = ["history", "view"].includes(wanted) ? wanted : "measure";
  say("");
  for (const view of document.querySelectorAll("[data-view]")) view.hidden = view.id !== name;
  for (const link of document.querySelectorAll("nav a")) {
    const here = (link.hash === "#measure") === (name === "measure");
    link.ariaCurrent = here ? "page" : null;
  }
  if (name === "history") attempt(showHistory);
  if (name === "view") attempt(showRuns);
}

for (const name of ["by", "metric"]) {
  $(`#${name}`).addEventListener("change", ({ target }) => {
    const changed = query();
    changed.set(name, target.value);
    location.hash = `view?${changed}`;
  });
}

for (const link of document.querySelectorAll("[data-export]")) {
  link.addEventListener("click", () => {
    link.href = `export.${link.dataset.export}?${query()}&theme=${document.documentElement.dataset.theme}`;
  });
}

addEventListener("hashchange", route);
route();
attempt(startMeasuring);
