// The number box: its check digit and the list are asked about as one types.

import { ask } from "../console.js";

const SHORTEST_HOUSE = 4;

export const grouped = (awb) => (/^\d{12}$/.test(awb) ? awb.match(/.{4}/g).join(" ") : awb);

export class Typing {
  /** The server's answer for the text as it now stands, or null. */
  checked = null;
  /** It settles once that answer has come. */
  checking = Promise.resolve();

  constructor(root, changed) {
    Object.assign(this, { path: root.dataset.path, box: root.querySelector("#number"), line: root.querySelector("#checked"), changed });
    this.box.addEventListener("input", () => (this.checking = this.#check()));
  }

  get text() {
    return this.box.value.trim();
  }

  get takesHouses() {
    return "houses" in this.box.dataset;
  }

  set(text) {
    this.box.value = text;
    this.checking = this.#check();
    if (text) this.box.focus();
    else this.box.blur();
  }

  async #check() {
    const { text } = this;
    const length = text.replace(/[^\p{L}\p{N}]/gu, "").length;
    this.checked = null;
    this.#say(text && !this.takesHouses ? `${length} of ${this.box.dataset.lengths} digits` : "");
    if (length < (this.takesHouses ? SHORTEST_HOUSE : parseInt(this.box.dataset.lengths))) return;
    const answer = await ask(`${this.path}/check?${new URLSearchParams({ text })}`).catch((error) => ({ error }));
    if (text !== this.text) return;
    if (answer.error) return this.#say(answer.error.message, "bad");
    if (!answer.awb && this.takesHouses) return this.#say("That is not a whole AWB or house number");
    if (!answer.awb) return this.#say(`That is not an AWB, which has ${this.box.dataset.lengths} digits`, "bad");
    this.checked = answer;
    const listing = answer.is_listed ? "Listed" : "Not listed";
    if (!answer.has_check_digit) this.#say(`${listing} · ${answer.passes_check ? "a house number" : "unlike any listed house"}`, answer.is_listed ? "good" : "warn");
    else if (answer.passes_check) this.#say(`${listing} · check digit right`, answer.is_listed ? "good" : "warn");
    else this.#say(`${listing} · wrong check digit`, "bad");
  }

  #say(text, tone = "") {
    Object.assign(this.line, { textContent: text, className: tone });
    this.changed();
  }
}
