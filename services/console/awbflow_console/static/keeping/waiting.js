// Loads an erasure's page again once it is finished, and when more of its files have been taken back.

import { ask } from "../console.js";

const EVERY_MS = 2000;
const shown = document.querySelector("[data-awaiting]")?.dataset.awaiting;

async function look() {
  const state = await ask(`${location.pathname}/state`).catch(() => ({}));
  if (state.is_finished && String(state.awaiting_removal) !== shown) location.reload();
  else setTimeout(look, EVERY_MS);
}
setTimeout(look, EVERY_MS);
