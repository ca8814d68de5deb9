// Requests to the server, and the line that tells what went wrong.

export const $ = (selector) => document.querySelector(selector);

const GONE = "The dashboard has ended. Run `mangekyo ui` again, and open the address that it prints.";

/** A GET, or with a body a POST. Throws the server's own words for a refusal. */
export async function ask(path, body) {
  const request = { method: body === undefined ? "GET" : "POST", body, headers: { "X-Mangekyo": "1" } };
  const response = await fetch(path, request).catch(() => null);
  if (!response || response.status === 403) throw new Error(GONE);
  const answer = await response.json().catch(() => ({ error: `The server answered ${response.status}.` }));
  if (answer.error) throw new Error(answer.error);
  return answer;
}

export function say(text, good = false) {
  $("#message").textContent = text;
  $("#message").hidden = !text;
  $("#message").classList.toggle("error", !good);
}

export const attempt = (action) => action().catch((error) => say(error.message));

/** Wraps `ask` so that an answer which a later request has overtaken gives null. */
export function newestOnly() {
  let count = 0;
  return async (...request) => {
    const mine = ++count;
    const answer = await ask(...request);
    return mine === count ? answer : null;
  };
}
