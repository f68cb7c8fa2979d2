// What every page does, and what the pages' own scripts share.

const newToken = () => crypto.getRandomValues(new Uint32Array(8)).join("-");
/** The token of each change that has had no answer. Sent again with it, the change is made once. */
const unanswered = new Map();

/** Sends a change, or with no body asks a question. Gives the answer's JSON, or throws an Error that has its status. */
export async function ask(url, body, options = {}) {
  const token = document.querySelector('meta[name="csrf-token"]').content;
  const headers = { Accept: "application/json", "X-CSRF-Token": token, ...options.headers };
  const change = `${url} ${body instanceof File ? [body.size, body.lastModified] : body}`;
  if (body) unanswered.set(change, (headers["X-Once"] = unanswered.get(change) ?? newToken()));
  const answer = await fetch(url, { method: body ? "POST" : "GET", body, ...options, headers }).catch(() => {
    throw new Error("The console does not answer. Check your connection, then try again.");
  });
  if (answer.status < 500) unanswered.delete(change); // a proxy may have given up on a change that was made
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

// On a page that Back has brought back, a form is meant anew.
addEventListener("pageshow", (event) => {
  if (event.persisted) for (const field of document.querySelectorAll("[name=once]")) field.value = newToken();
});

function closeMenus(except) {
  for (const menu of document.querySelectorAll("details.drop[open]")) menu.open = menu.contains(except);
}
document.addEventListener("click", (event) => closeMenus(event.target));
document.addEventListener("keydown", (event) => event.key === "Escape" && closeMenus(null));
document.querySelector("[data-select]")?.select();
