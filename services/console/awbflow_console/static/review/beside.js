// Fetches the marks for two pages that are shown side by side, and zooms both to one of them.

import { ask } from "../console.js";

const both = document.getElementById("beside");
const TIMES_A_CLOSE_UP = 1.5;

/** To the mark with this number, or out with none. */
function zoom(number) {
  both.classList.toggle("zoomed", Boolean(number));
  for (const button of both.querySelectorAll("button[data-mark]")) button.ariaPressed = button.dataset.mark === number;
  for (const page of both.querySelectorAll("svg[data-whole]")) {
    const mark = page.querySelector(`[data-mark="${number}"]`);
    let view = page.dataset.whole.split(" ").map(Number);
    if (mark) {
      const [x, y, width, height] = mark.dataset.closeUp.split(" ").map(Number);
      const across = Math.min(view[2], TIMES_A_CLOSE_UP * width);
      const down = (across * view[3]) / view[2];
      const within = (middle, size, whole) => Math.max(0, Math.min(whole - size, middle - size / 2));
      view = [within(x + width / 2, across, view[2]), within(y + height / 2, down, view[3]), across, down];
    }
    page.setAttribute("viewBox", view.join(" "));
  }
}

both?.addEventListener("click", ({ target }) => {
  const number = target.closest("[data-mark]")?.dataset.mark;
  if (number || target.closest("figure svg")) {
    zoom(number === both.querySelector('[aria-pressed="true"]')?.dataset.mark ? undefined : number);
  }
});

document.addEventListener("keydown", (event) => {
  if (!both || event.target.closest("input") || event.altKey || event.ctrlKey || event.metaKey) return;
  if (event.key === "Escape") zoom();
  const here = both.querySelector(".pages li:has([aria-current])");
  ({ ArrowLeft: here?.previousElementSibling, ArrowRight: here?.nextElementSibling })[event.key]?.firstChild.click();
});

if (both?.dataset.differences) {
  const list = both.querySelector('[data-part="list"]');
  try {
    const marked = new DOMParser().parseFromString((await ask(both.dataset.differences)).html, "text/html");
    for (const part of marked.querySelectorAll("[data-part]")) {
      both.querySelector(`[data-part="${part.dataset.part}"]`).replaceChildren(...part.children);
    }
  } catch (error) {
    const textContent = `Nothing is marked, so compare the pages by eye. ${error.message}`;
    list.replaceChildren(Object.assign(document.createElement("p"), { className: "notice bad", textContent }));
  }
}
