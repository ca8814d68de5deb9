// The form, and the measurement as it goes. The page sleeps on one request until there is news.

import { $, ask, attempt, newestOnly, say } from "./asking.js";
import { holdCharts } from "../page.js";

const form = $("#options");
const askNewest = newestOnly();

/** As the command line would have them, without what is the default anyway. */
function options() {
  const chosen = {};
  for (const list of form.querySelectorAll("[data-list]")) {
    const ticked = [...list.querySelectorAll(":checked")].map((box) => box.value).join(",");
    if (!ticked) throw new Error(`Choose at least one ${list.dataset.what}.`);
    if (ticked !== list.dataset.usual) chosen[list.dataset.list] = ticked;
  }
  for (const input of form.querySelectorAll("input[name]")) {
    chosen[input.name] = "switch" in input.dataset ? input.checked : input.value;
  }
  if ($("#mode").value) chosen[$("#mode").value] = true;
  return JSON.stringify(chosen);
}

async function showCommand() {
  let answer;
  try {
    answer = await askNewest("command", options());
  } catch (error) {
    answer = { objection: error.message };
  }
  if (!answer) return;
  if (answer.command) {
    // In pieces, so that a line never breaks after the dashes of an option.
    const piece = (textContent) => Object.assign(document.createElement("span"), { textContent });
    $("#command").replaceChildren(...answer.command.split(/(?= --)/).map(piece));
  }
  if (answer.plan) $("#plan").innerHTML = answer.plan;
  $("#copy").textContent = "Copy";
  $("#objection").textContent = answer.objection ?? "";
  $("#objection").hidden = !answer.objection;
  $("#start").disabled = Boolean(answer.objection);
}

function show(state, before) {
  $("#status").innerHTML = state.status;
  const scrolled = $("#rows .scroll")?.scrollTop ?? 0;
  $("#rows").innerHTML = state.rows;
  $("#rows .scroll")?.scrollTo(0, scrolled);
  if (state.picture && state.picture !== before.picture) {
    $("#frame img").src = `frame.png?${state.picture}`;
    $("#frame figcaption").textContent = state.pictured;
  }
  $("#frame").hidden = !state.picture;
  if (state.running === before.running) return;
  $("#choices").disabled = $("#start").hidden = state.running;
  $("#stop").hidden = !state.running;
  document.body.classList.toggle("measuring", state.running);
  holdCharts(state.running);
}

async function watch() {
  for (let before = { version: -1 }; ; ) {
    const state = await ask(`state?after=${before.version}`);
    if (state.version !== before.version) show(state, before);
    before = state;
  }
}

export async function startMeasuring() {
  attempt(watch);
  $("#choices").innerHTML = (await ask("form")).html;
  await showCommand();
}

form.addEventListener("input", showCommand);
form.addEventListener("click", ({ target }) => {
  if (!target.dataset.suite) return;
  const boxes = [...form.querySelectorAll(`[data-in="${target.dataset.suite}"]`)];
  const tick = boxes.some((box) => !box.checked);
  for (const box of boxes) box.checked = tick;
  showCommand();
});
form.addEventListener("submit", (event) => {
  event.preventDefault();
  say("");
  document.activeElement.blur(); // A caret would blink throughout.
  scrollTo(0, 0);
  attempt(async () => ask("start", options()));
});
$("#stop").addEventListener("click", () => attempt(() => ask("stop", "")));
$("#copy").addEventListener("click", () =>
  attempt(async () => {
    await navigator.clipboard.writeText($("#command").textContent);
    $("#copy").textContent = "Copied";
  }),
);
