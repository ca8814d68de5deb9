// The list of saved runs, and importing.

import { $, ask, attempt, newestOnly, say } from "./asking.js";

const askNewest = newestOnly();
const chosen = new Set();

function showChosen() {
  $("#show").textContent = ["Report on these", "Open"][chosen.size] ?? `Compare ${chosen.size}`;
}

export async function showHistory() {
  const answer = await askNewest(`runs?${new URLSearchParams(new FormData($("#filters")))}`);
  if (!answer) return;
  $("#runs").innerHTML = answer.html;
  for (const box of $("#runs").querySelectorAll("input")) box.checked = chosen.has(box.value);
}

async function importFiles() {
  const said = [];
  let good = true;
  for (const file of $("#files").files) {
    try {
      const { runs, new: added } = await ask(`import?${new URLSearchParams({ name: file.name })}`, file);
      const known = runs > added ? `, ${runs - added} already in the history` : "";
      said.push(`${file.name}: ${added} ${added === 1 ? "run" : "runs"} stored${known}.`);
    } catch (error) {
      said.push(error.message);
      good = false;
    }
  }
  $("#files").value = "";
  await showHistory();
  say(said.join("\n"), good);
}

let typing;
$("#filters").addEventListener("input", () => {
  clearTimeout(typing);
  typing = setTimeout(() => attempt(showHistory), 200);
});
$("#runs").addEventListener("change", ({ target }) => {
  chosen[target.checked ? "add" : "delete"](target.value);
  showChosen();
});
$("#show").addEventListener("click", () => {
  const shown = chosen.size ? [...chosen].map((id) => ["run", id]) : new FormData($("#filters"));
  location.hash = `view?${new URLSearchParams(shown)}`;
});
$("#import").addEventListener("click", () => $("#files").click());
$("#files").addEventListener("change", () => attempt(importFiles));
