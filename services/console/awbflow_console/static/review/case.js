// One case on the screen. It can be built before it is shown, so that its pictures are there when it is.

import { ask, say } from "../console.js";
import { Choices } from "./choices.js";
import { allowDragging } from "./dragging.js";
import { Guard } from "./guard.js";
import { Lease } from "./lease.js";
import { offer } from "./offers.js";
import { sweep } from "./saved_drafts.js";
import { Split } from "./split.js";
import { Typing } from "./typing.js";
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
    sweep(root.matches(".erased") && this.id);
    this.choices = new Choices(root);
    this.button = this.find("#accept");
    this.viewer = Number(this.pages) ? new Viewer(root, () => this.update()) : null;
    this.typing = this.button && new Typing(root, () => this.update());
    this.split = this.viewer && new Split(this, Boolean(this.button));
    if (this.button) allowDragging(root, this.split, this.typing);
    this.lease = "leased" in root.dataset ? new Lease(this.path, (answer) => this.#heard(answer)) : null;
    const seenOn = (this.choices.chosen ?? this.choices.radios.find((one) => one.dataset.page))?.dataset.page;
    this.firstPage = Number(seenOn || this.split?.selection[0]);
    this.viewer?.load(this.firstPage);
    root.addEventListener("input", (event) => (event.target.name === "candidate" ? this.#choose(event.target) : this.update()));
    this.viewer?.field.addEventListener("change", ({ target }) => this.turnTo(parseInt(target.value) || this.viewer.page));
    root.addEventListener("submit", (event) => this.#submit(event));
  }

  find(selector) {
    return this.root.querySelector(selector);
  }

  /** Call it once it is on the screen. It gives the server's answer to the claim. */
  async begin() {
    this.showPage(this.firstPage, this.choices.chosen?.value);
    this.update();
    return this.lease?.take();
  }

  /** What a button's `data-do`, or a key, names. */
  do(what, event) {
    const { viewer, split } = this;
    const deeds = {
      earlier: () => this.turnTo(split.pageBeside(-1), event.shiftKey),
      later: () => this.turnTo(split.pageBeside(1), event.shiftKey),
      first: () => this.turnTo(1, event.shiftKey),
      last: () => this.turnTo(viewer.pages, event.shiftKey),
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
      up: () => this.#step(-1),
      down: () => this.#step(1),
      leave: () => this.#stepOut(event.target),
      accept: () => this.button && this.#accept(event),
      send: () => (this.find("#send")?.hidden === false ? this.#admits(event) && this.file(split.draft.fields) : deeds.accept()),
    };
    if (what === "skip") return event.repeat || this.#isBusy || this.desk.done(this);
    if (what === "retry" || what === "requeue") return this.#admits(event) && this.#send(`${this.path}/${what}`).catch(complain);
    if (viewer && deeds[what]) deeds[what]();
    else if (!event.repeat && !this.#isBusy) split?.deeds[what]?.();
    this.update();
  }

  open(id) {
    const dialog = this.find(`#${id}`);
    dialog.querySelector("[role=alert]")?.toggleAttribute("hidden", true);
    dialog.showModal();
  }

  /** Goes to a page, and takes the selection along. */
  turnTo(wanted, isExtended) {
    const page = Math.min(Math.max(wanted, 1), this.viewer.pages);
    this.split.follow(page, isExtended);
    return this.showPage(page);
  }

  /** The draft has changed, and with it what Enter does, so a second press must not go on to do that. */
  changed() {
    this.typing.set("");
    this.choices.clear();
    this.guard.restart();
  }

  file(fields) {
    return this.#send(`${this.path}/file`, fields).catch(complain);
  }

  async showPage(page, value) {
    this.split?.strip.scrollTo(page);
    try {
      await this.viewer?.show(page, value);
    } catch (error) {
      complain(error);
    }
    if (this.#isSeen || this.viewer?.isDrawn === false) return this.update();
    await Promise.allSettled([...this.root.querySelectorAll(".candidate img")].map((crop) => crop.decode()));
    requestAnimationFrame(() => {
      this.#isSeen = true;
      this.guard.restart();
      this.update();
    });
  }

  async #step(step) {
    await this.choices.loading;
    const { radios, chosen } = this.choices;
    const radio = radios[chosen ? radios.indexOf(chosen) + step : 0];
    if (radio) this.#choose(radio);
  }

  #stepOut(focused) {
    if (this.typing?.text) this.typing.set("");
    else if (focused.matches("input:not([type=radio])")) focused.blur();
    else if (this.split.isOpen) this.choices.clear();
  }

  #choose(radio) {
    radio.checked = true;
    radio.closest("label").scrollIntoView({ block: "nearest" });
    this.typing?.set("");
    this.showPage(Number(radio.dataset.page) || this.viewer.page, radio.value);
  }

  update() {
    this.root.toggleAttribute("data-ready", this.#isReady);
    if (!this.button) return this.split?.mark();
    const { words, action, moves, maySendPart = false } = offer(this);
    this.split.mark(moves);
    this.find("#send").hidden = !maySendPart;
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
    const [{ text }, { selection }] = [this.typing, this.split];
    await Promise.all([this.typing.checking, this.choices.loading]); // a scanner's Enter comes before the answer does
    if (text === this.typing.text && selection === this.split.selection && !this.#isBusy) offer(this, event.shiftKey).action?.();
    this.update();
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
    this.update();
    try {
      const answer = await ask(address, new URLSearchParams({ ...fields, version: this.version, claim: this.lease?.claim ?? 0 }));
      if (answer.doubts) return this.#question(answer, fields);
      if (answer.is_decided) this.split?.draft.forget();
      await this.desk.done(this, answer);
    } finally {
      this.#isBusy = false;
      this.update();
    }
  }

  /** It takes words or a tick, so a second Enter cannot answer it. */
  #question({ doubts, needs_why: needsWhy }, fields) {
    const form = this.find("#question form");
    const items = doubts.map((textContent) => Object.assign(document.createElement("li"), { textContent }));
    form.reset();
    form.querySelector(".doubts").replaceChildren(...items);
    form.querySelector("h2").textContent = `${this.find("#send").hidden ? offer(this).words : "Send these"}?`;
    for (const name of ["filings", "left_out", "not_printed"]) form.elements[name].value = fields[name];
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
    this.update();
  }
}

export function complain(error) {
  say(error.message, "bad");
}
