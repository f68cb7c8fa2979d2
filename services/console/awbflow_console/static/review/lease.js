// Holds a case while its screen is open and in use.

import { ask } from "../console.js";

const BEAT_MS = 4000;
const BEATS_A_RENEWAL = 3;
const IDLE_MS = 10 * 60_000;

let lastUse = Date.now();
for (const use of ["keydown", "pointerdown", "wheel"]) addEventListener(use, () => (lastUse = Date.now()), true);

export function free(path, claim) {
  return ask(`${path}/free`, new URLSearchParams({ claim }), { keepalive: true }).catch(() => {}); // or it runs out
}

export class Lease {
  claim = null;
  #beats = 0;
  #timer;
  #isOver = false;

  /** `changed` is given each answer of the server's. */
  constructor(path, changed) {
    Object.assign(this, { path, changed });
  }

  async take() {
    this.#timer = setInterval(() => this.#beat(), BEAT_MS);
    return this.#ask("claim", { if_free: false });
  }

  async end() {
    this.#isOver = true;
    clearInterval(this.#timer);
    if (this.claim) await free(this.path, this.claim);
  }

  /** Left alone, it lets the lease run out, and takes it up again if nobody else has. */
  #beat() {
    if (Date.now() - lastUse > IDLE_MS) return;
    if (!this.claim) this.#ask("claim", { if_free: true });
    else if (++this.#beats % BEATS_A_RENEWAL === 0) this.#ask("renew", { claim: this.claim });
  }

  async #ask(verb, fields) {
    let answer;
    try {
      answer = await ask(`${this.path}/${verb}`, new URLSearchParams(fields));
    } catch (error) {
      if (!this.claim && !this.#isOver) this.changed({ obstacle: error.message });
      return null;
    }
    if (this.#isOver) return answer.claim && verb === "claim" ? free(this.path, answer.claim) : null;
    this.claim = answer.claim;
    this.changed(answer);
    return answer;
  }
}
