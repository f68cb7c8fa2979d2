// Sends a list's file, and asks which column is meant if several could be.

import { ask, say } from "../console.js";

const form = document.getElementById("upload");
const choices = document.getElementById("choices");
const make = (tag, properties, ...children) => {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
};

function offer(columns) {
  const options = columns.map(({ column, label, examples }) => {
    const words = make("span", { className: "name" }, label, make("span", { className: "quiet" }, examples.join(", ")));
    const button = make("input", { type: "radio", name: "chosen", value: column, required: true });
    return make("label", { className: "option" }, button, words);
  });
  choices.replaceChildren(choices.querySelector("legend"), ...options);
  choices.hidden = !options.length;
  choices.querySelector("input")?.focus();
}

form.elements.file.addEventListener("change", () => offer([]));

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  const { file, chosen, ...layout } = Object.fromEntries(new FormData(form));
  const most = Number(form.dataset.mostBytes);
  if (file.size > most) return say(`A list may be at most ${Math.round(most / 2 ** 20)} MB.`, "bad");
  const given = Object.entries({ ...layout, column: chosen ?? layout.column, name: file.name });
  const query = new URLSearchParams(given.filter(([, value]) => value.trim()));
  const button = form.querySelector("button");
  button.disabled = true;
  say(`Reading ${file.name}…`, "");
  try {
    const answer = await ask(`${form.dataset.to}?${query}`, file, { headers: { "Content-Type": "application/octet-stream" } });
    if (!answer.choices.length) return location.reload();
    say("Several columns could hold the AWBs. Choose one, and send it again.", "warn");
    offer(answer.choices);
  } catch (error) {
    say(error.message, "bad");
  }
  button.disabled = false;
});
