// Draws a page upright, with a box round each number that was read on it.

import { ask } from "../console.js";

const KEPT = 4;
const ZOOMS = [1, 1.5, 2.25, 3.4, 5];
const SHARP_FROM = 2;
const PADDING = 32;
const [CHOSEN, OTHER] = ["#2457c5", "#d98a00"];

export class Viewer {
  page = 1;
  /** Whether the page that was last asked for is the one in view. */
  isDrawn = false;
  /** It settles once the page that is being fetched for the view has come. */
  fetching = Promise.resolve();
  #sheets = new Map();
  #sheet;
  #value;
  #turn = 0;
  #zoom = 0;
  #isWhole = false;
  #asked = 0;
  #placed;

  constructor(root, turned) {
    this.path = root.dataset.path;
    this.pages = Number(root.dataset.pages);
    this.frame = root.querySelector(".paper");
    this.canvas = root.querySelector(".paper canvas");
    this.field = root.querySelector("#page");
    this.turned = turned;
  }

  /** Fetches a page without showing it. */
  load(page, sharp = false) {
    const key = `${page} ${sharp}`;
    const sheet = this.#sheets.get(key) ?? this.#fetch(page, sharp);
    this.#sheets.delete(key);
    this.#sheets.set(key, sheet);
    if (this.#sheets.size > KEPT) this.#sheets.delete(this.#sheets.keys().next().value);
    sheet.catch(() => this.#sheets.delete(key));
    return sheet;
  }

  /** `value` is the number whose box is to stand out. */
  async show(page, value = this.#value, how = {}) {
    const asked = ++this.#asked;
    this.page = Math.min(Math.max(page, 1), this.pages);
    this.field.value = this.page;
    this.#value = value;
    this.isDrawn = false;
    this.frame.ariaBusy = "true";
    this.turned();
    await this.fetching; // one at a time, so that a held key does not ask for every page on its way
    if (asked !== this.#asked) return;
    const loading = this.load(this.page, this.#zoom >= SHARP_FROM);
    this.fetching = loading.catch(() => {});
    const sheet = await loading;
    if (asked !== this.#asked) return;
    this.#sheet = sheet;
    this.#draw(how);
    this.isDrawn = true;
    this.frame.ariaBusy = "false";
    if (this.page < this.pages && this.#zoom < SHARP_FROM) this.load(this.page + 1);
  }

  /** For when its frame has changed size. */
  redraw() {
    this.#draw();
  }

  rotate() {
    this.#turn += 90;
    this.#draw();
  }

  zoom(steps) {
    const level = (this.#isWhole ? -1 : this.#zoom) + steps;
    this.#isWhole = level < 0;
    this.#zoom = Math.min(Math.max(level, 0), ZOOMS.length - 1);
    this.#draw({ isInPlace: true });
    return this.show(this.page, this.#value, { isInPlace: true });
  }

  /** The whole page, or back to its width. */
  fit() {
    this.#isWhole = !this.#isWhole;
    this.#zoom = 0;
    this.#draw();
  }

  scroll(screens, isSideways) {
    const { frame } = this;
    frame.scrollBy(isSideways ? { left: screens * 0.8 * frame.clientWidth } : { top: screens * 0.8 * frame.clientHeight });
  }

  async #fetch(page, sharp) {
    const { address, marks } = await ask(`${this.path}/pages/${page}?sharp=${sharp}`);
    const answer = await fetch(address, { headers: { Accept: "application/json" } });
    if (!answer.ok) throw new Error(`Page ${page} cannot be shown. ${(await answer.json()).detail}`);
    const image = await createImageBitmap(await answer.blob());
    return { image, marks, scale: image.width / Number(answer.headers.get("X-Page-Width")) };
  }

  /** It scrolls to the number's box, unless the person has scrolled elsewhere and it is to stay in place. */
  #draw({ isInPlace = false } = {}) {
    if (!this.#sheet) return;
    const { canvas, frame } = this;
    const isMoved = isInPlace && this.#placed !== `${frame.scrollLeft} ${frame.scrollTop}`;
    const [wasX, wasY] = [(frame.scrollLeft + frame.clientWidth / 2) / frame.scrollWidth, (frame.scrollTop + frame.clientHeight / 2) / frame.scrollHeight];
    const { image, marks, scale } = this.#sheet;
    const focus = marks.find((mark) => mark.value === this.#value);
    const turn = (((focus ?? marks[0])?.turn ?? 0) + this.#turn) % 360;
    [canvas.width, canvas.height] = turn % 180 ? [image.height, image.width] : [image.width, image.height];
    const across = (frame.clientWidth - PADDING) / canvas.width;
    const shown = this.#isWhole ? Math.min(across, (frame.clientHeight - PADDING) / canvas.height) : across * ZOOMS[this.#zoom];
    canvas.style.width = `${Math.floor(canvas.width * shown)}px`;
    canvas.style.height = `${Math.floor(canvas.height * shown)}px`;
    canvas.ariaLabel = `Page ${this.page}${turn ? `, turned ${turn}°` : ""}`;

    const pen = canvas.getContext("2d");
    pen.translate(canvas.width / 2, canvas.height / 2);
    pen.rotate((turn * Math.PI) / 180);
    pen.translate(-image.width / 2, -image.height / 2);
    pen.drawImage(image, 0, 0);
    pen.scale(scale, scale);
    const pixel = 1 / (scale * shown);
    pen.globalCompositeOperation = "multiply"; // a box never hides ink
    for (const { value, turn: way, box: [left, top, right, bottom] } of marks) {
      const along = Math.min(right - left, bottom - top, 8) + 2 * pixel; // a box's ends are only estimated
      const [x, y] = way % 180 ? [4 * pixel, along] : [along, 4 * pixel];
      pen.strokeStyle = value === this.#value ? CHOSEN : OTHER;
      pen.lineWidth = (value === this.#value ? 3 : 2) * pixel;
      pen.strokeRect(left - x, top - y, right - left + 2 * x, bottom - top + 2 * y);
    }

    if (isMoved) return frame.scrollTo(wasX * frame.scrollWidth - frame.clientWidth / 2, wasY * frame.scrollHeight - frame.clientHeight / 2);
    const box = (focus ?? marks[0])?.box;
    const middle = box && pen.getTransform().transformPoint({ x: (box[0] + box[2]) / 2, y: (box[1] + box[3]) / 2 });
    frame.scrollTo(middle ? middle.x * shown - frame.clientWidth / 2 : 0, middle ? middle.y * shown - frame.clientHeight / 2 : 0);
    this.#placed = `${frame.scrollLeft} ${frame.scrollTop}`;
  }
}
