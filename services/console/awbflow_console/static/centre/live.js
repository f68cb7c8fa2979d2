// Keeps a page's figures up to date, while it can be seen.
import { fragments, pause } from "./fragments.js";

const url = document.querySelector("[data-figures]").dataset.figures;
const stale = document.getElementById("stale");

function replace(fresh) {
  const old = document.getElementById(fresh.id);
  if (!old || old.isEqualNode(fresh)) return;
  const focused = [...old.querySelectorAll("a")].indexOf(document.activeElement);
  old.replaceWith(fresh);
  fresh.querySelectorAll("a")[focused]?.focus({ preventScroll: true });
}

async function refresh() {
  if (document.hidden) return;
  const parts = await fragments(url).catch(() => null);
  parts?.forEach(replace);
  stale.hidden = parts !== null;
}

document.addEventListener("visibilitychange", refresh);
for (;;) await pause(5).then(refresh);
