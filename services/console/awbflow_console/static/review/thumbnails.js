// Draws thumbnails as they scroll into view. It asks for a few at a time and once at a time, to leave the server's
// sandboxes to the pages that people are reading.

import { ascending, ranges } from "./pages.js";

const AT_ONCE = 8;

export class Thumbnails {
  #wanted = new Map();
  #isBusy = false;

  /** `address` changes with each decision, as an erased page does. `ready` settles once the page in view has come. */
  constructor(address, frame, ready) {
    Object.assign(this, { address, ready });
    this.observer = new IntersectionObserver((entries) => this.#seen(entries), { root: frame, rootMargin: "150px" });
  }

  canvasOf(page) {
    const canvas = Object.assign(document.createElement("canvas"), { width: 0, height: 0 });
    canvas.dataset.of = page;
    this.observer.observe(canvas);
    return canvas;
  }

  async #seen(entries) {
    for (const { target, isIntersecting } of entries) {
      if (isIntersecting) this.#wanted.set(Number(target.dataset.of), target);
      else this.#wanted.delete(Number(target.dataset.of));
    }
    if (this.#isBusy) return;
    this.#isBusy = true;
    while (await this.ready().then(() => this.#wanted.size)) await this.#draw(new Map([...this.#wanted].slice(0, AT_ONCE)));
    this.#isBusy = false;
  }

  /** One that fails is asked for again when it next comes into view. */
  async #draw(canvases) {
    const pages = ascending(canvases.keys());
    const sheet = await fetch(`${this.address}&${new URLSearchParams({ pages: ranges(pages) })}`)
      .then((answer) => answer.blob())
      .then(createImageBitmap)
      .catch(() => null);
    for (const [place, page] of pages.entries()) {
      this.#wanted.delete(page);
      if (!sheet) continue;
      const canvas = Object.assign(canvases.get(page), { width: sheet.width / pages.length, height: sheet.height });
      canvas.getContext("2d").drawImage(sheet, -place * canvas.width, 0);
      this.observer.unobserve(canvas);
    }
  }
}
