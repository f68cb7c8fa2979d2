// One case on the screen. It can be built before it is shown, so that its pictures are there when it is.

import { ask, say } from "../console.js";
import { Guard } from "./guard.js";
import { Lease } from "./lease.js";
import { Split } from "./split.js";
import { grouped, Typing } from "./typing.js";
import { Viewer } from "./viewer.js";

export class Case {
  guard = new Guard();
  #isSeen = false;
  /** Set once the desk has moved on from it. */
  isLeft = false;
  #isBusy = false;
  #clearing;

  /** `desk` is told when it is `done`, `changed` or to be skipped. */
  constructor(root, address, desk) {
    Object.assign(this, { root, address, desk }, root.dataset);
    this.radios = [...root.querySelectorAll("[name=candidate]")];
    this.button = this.find("#accept");
    this.viewer = Number(this.pages) ? new Viewer(root, () => this.#update()) : null;
    this.typing = this.button && new Typing(root, () => this.#update());
    this.split = this.find("#split") && new Split(root, this.viewer);
    this.lease = "leased" in root.dataset ? new Lease(this.path, (answer) => this.#heard(answer)) : null;
    this.firstPage = Number((this.#chosen ?? this.radios.find((one) => one.dataset.page))?.dataset.page || 1);
    this.viewer?.load(this.firstPage);
    root.addEventListener("input", (event) => (event.target.name === "candidate" ? this.#choose(event.target) : this.#update()));
    this.viewer?.field.addEventListener("change", ({ target }) => this.#showPage(parseInt(target.value) || this.viewer.page));
    root.addEventListener("submit", (event) => this.#submit(event));
  }

  find(selector) {
    return this.root.querySelector(selector);
  }

  /** Call it once it is on the screen. It gives the server's answer to the claim. */
  async begin() {
    this.#showPage(this.firstPage, this.#chosen?.value);
    this.#update();
    return this.lease?.take();
  }

  /** What a button's `data-do`, or a key, names. */
  do(what, event) {
    const { viewer, split } = this;
    const deeds = {
      earlier: () => this.#showPage(viewer.page - 1),
      later: () => this.#showPage(viewer.page + 1),
      first: () => this.#showPage(1),
      last: () => this.#showPage(viewer.pages),
      pick: () => viewer.field.select(),
      go: () => {
        viewer.field.blur();
        this.guard.restart();
      },
      smaller: () => viewer.zoom(-1).catch(complain),
      larger: () => viewer.zoom(1).catch(complain),
      fit: () => viewer.fit(),
      rotate: () => viewer.rotate(),
      higher: () => viewer.scroll(-1, event.shiftKey),
      lower: () => viewer.scroll(1, event.shiftKey),
      up: () => this.#step(-1, event),
      down: () => this.#step(1, event),
      split: () => this.#toggleSplit(),
      leave: () => this.#stepOut(event.target),
      accept: () => this.button && this.#accept(event),
    };
    if (what === "skip") return event.repeat || this.#isBusy || this.desk.done(this);
    if (what === "retry" || what === "requeue") return this.#admits(event) && this.#send(`${this.path}/${what}`).catch(complain);
    if (viewer) deeds[what]();
    this.#update();
  }

  open(id) {
    const dialog = this.find(`#${id}`);
    dialog.querySelector("[role=alert]")?.toggleAttribute("hidden", true);
    dialog.showModal();
  }

  get #chosen() {
    return this.radios.find((one) => one.checked);
  }

  async #showPage(page, value) {
    try {
      await this.viewer?.show(page, value);
    } catch (error) {
      complain(error);
    }
    if (this.#isSeen || this.viewer?.isDrawn === false) return this.#update();
    await Promise.allSettled([...this.root.querySelectorAll(".candidate img")].map((crop) => crop.decode()));
    requestAnimationFrame(() => {
      this.#isSeen = true;
      this.guard.restart();
      this.#update();
    });
  }

  #step(step, event) {
    if (this.split?.isOpen) return this.split.move(step, event.shiftKey);
    const radio = this.radios[this.#chosen ? this.radios.indexOf(this.#chosen) + step : 0];
    if (radio) this.#choose(radio);
  }

  #stepOut(focused) {
    if (this.typing?.text) this.typing.set("");
    else if (focused.matches("input")) focused.blur();
    else if (this.split?.isOpen) this.#toggleSplit();
  }

  /** This and the next change what Enter does, so a second press must not go on to do that. */
  #toggleSplit() {
    this.split.toggle();
    this.guard.restart();
  }

  #startShipment() {
    this.split.start(this.typing.checked);
    this.typing.set("");
    this.guard.restart();
  }

  #choose(radio) {
    radio.checked = true;
    radio.closest("label").scrollIntoView({ block: "nearest" });
    this.typing?.set("");
    this.#showPage(Number(radio.dataset.page) || this.viewer.page, radio.value);
  }

  /** What Enter would do: the words for its button, and the action if there is one. */
  get #offer() {
    const { typing, split, viewer } = this;
    const chosen = this.#chosen;
    const whole = viewer.pages > 1 ? `File all ${viewer.pages.toLocaleString("en")} pages` : "File";
    const under = (awb) => [`${whole} under ${grouped(awb)}`, () => this.#file(awb)];
    if (typing.text && !typing.checked) return ["Finish the number"];
    if (typing.text && split?.isOpen) return [`Start ${grouped(typing.checked.awb)} at page ${viewer.page}`, () => this.#startShipment()];
    if (typing.text) return under(typing.checked.awb);
    if (split?.isOpen) {
      const { filings } = split;
      if (!filings.length) return ["Type the first shipment's number"];
      const words = filings.length > 1 ? `Split between ${filings.length.toLocaleString("en")} shipments` : under(filings[0].split(":")[0])[0];
      return [words, () => this.#file(filings.join("\n"))];
    }
    if (chosen) return "whole" in chosen.dataset ? under(chosen.value) : ["Correct this number", () => typing.set(chosen.value)];
    if (split?.isProposed) return ["Look at the proposed split", () => this.#toggleSplit()];
    return [this.radios.length ? "Choose with ↓, or type a number" : "Type the number"];
  }

  #update() {
    this.split?.mark();
    this.root.toggleAttribute("data-ready", this.#isReady);
    if (!this.button) return;
    const [words, action] = this.#offer;
    this.button.firstElementChild.textContent = words;
    this.button.ariaDisabled = String(!action || !this.#isReady);
  }

  get #isReady() {
    return this.#isSeen && !this.#isBusy && !this.isLeft && (!this.lease || Boolean(this.lease.claim));
  }

  #admits(event) {
    const isCalm = this.guard.admits(event);
    if (this.#isBusy || !this.find("#obstacle").hidden) return false;
    const line = this.find("#early");
    line.textContent = isCalm && this.#isReady ? "" : "That came too soon, and was ignored. Look first.";
    clearTimeout(this.#clearing);
    this.#clearing = setTimeout(() => (line.textContent = ""), 2500);
    return isCalm && this.#isReady;
  }

  async #accept(event) {
    if (!this.#admits(event)) return;
    const { text } = this.typing;
    await this.typing.checking; // a scanner's Enter comes before the answer does
    if (text === this.typing.text && !this.#isBusy) this.#offer[1]?.();
    this.#update();
  }

  #file(filings) {
    return this.#send(`${this.path}/file`, { filings }).catch(complain);
  }

  async #submit(event) {
    event.preventDefault();
    const form = event.target;
    if (this.#isBusy || this.isLeft) return;
    try {
      await this.#send(form.action, Object.fromEntries(new FormData(form)));
    } catch (error) {
      Object.assign(form.querySelector("[role=alert]"), { hidden: false, textContent: error.message });
      form.querySelector("[type=password]")?.select();
    }
  }

  async #send(address, fields = {}) {
    this.#isBusy = true;
    this.#update();
    try {
      const answer = await ask(address, new URLSearchParams({ ...fields, version: this.version, claim: this.lease?.claim ?? 0 }));
      if (answer.doubts) this.#question(answer, fields.filings);
      else await this.desk.done(this, answer);
    } finally {
      this.#isBusy = false;
      this.#update();
    }
  }

  /** It takes words or a tick, so a second Enter cannot answer it. */
  #question({ doubts, needs_why: needsWhy }, filings) {
    const form = this.find("#question form");
    const items = doubts.map((textContent) => Object.assign(document.createElement("li"), { textContent }));
    form.reset();
    form.querySelector(".doubts").replaceChildren(...items);
    form.querySelector("h2").textContent = `${this.#offer[0]}?`;
    form.elements.filings.value = filings;
    for (const [input, isNeeded] of [[form.elements.why, needsWhy], [form.querySelector("[type=checkbox]"), !needsWhy]]) {
      input.disabled = input.closest("label").hidden = !isNeeded;
    }
    this.open("question");
    form.querySelector("label:not([hidden]) input").focus();
  }

  #heard({ version, obstacle }) {
    if (version !== undefined && version !== Number(this.version)) return this.desk.changed(this);
    const line = this.find("#obstacle");
    if (!line.hidden) this.guard.restart();
    Object.assign(line, { hidden: !obstacle, textContent: obstacle ?? "" });
    this.#update();
  }
}

export function complain(error) {
  say(error.message, "bad");
}
