// What every page does, and what the pages' own scripts share.

/** Sends a change, or with no body asks a question. Gives the answer's JSON, or throws an Error that has its status. */
export async function ask(url, body, options = {}) {
  const token = document.querySelector('meta[name="csrf-token"]').content;
  const headers = { Accept: "application/json", "X-CSRF-Token": token, ...options.headers };
  const answer = await fetch(url, { method: body ? "POST" : "GET", body, ...options, headers }).catch(() => {
    throw new Error("The console does not answer. Check your connection, then try again.");
  });
  const json = await answer.json().catch(() => ({}));
  if (answer.ok) return json;
  throw Object.assign(new Error(json.detail ?? `That failed (${answer.status}). Try again.`), { status: answer.status });
}

/** Shows one line at the top of the page. `tone` is good or bad. With no text, it clears the line. */
export function say(text, tone = "good") {
  const line = Object.assign(document.createElement("p"), { className: `notice ${tone}`, textContent: text });
  document.getElementById("said").replaceChildren(...(text ? [line] : []));
}

document.addEventListener("submit", (event) => {
  const question = event.target.dataset.confirm;
  if (question && !confirm(question)) event.preventDefault();
}, true);

function closeMenus(except) {
  for (const menu of document.querySelectorAll("details.drop[open]")) menu.open = menu.contains(except);
}
document.addEventListener("click", (event) => closeMenus(event.target));
document.addEventListener("keydown", (event) => event.key === "Escape" && closeMenus(null));
document.querySelector("[data-select]")?.select();
