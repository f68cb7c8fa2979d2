// Loads an erasure's page again once it is finished.

import { ask } from "../console.js";

const EVERY_MS = 2000;

async function look() {
  const state = await ask(`${location.pathname}/state`).catch(() => ({}));
  if (state.is_finished) location.reload();
  else setTimeout(look, EVERY_MS);
}
setTimeout(look, EVERY_MS);
