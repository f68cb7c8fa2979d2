// Shows a draft as a strip of thumbnails: the open pages, then each shipment, then what is not printed.

import { fateOf } from "./draft.js";
import { element } from "./elements.js";
import { counted, named } from "./pages.js";
import { Thumbnails } from "./thumbnails.js";
import { grouped } from "./typing.js";

const HUES = 8;
const HEADINGS = { open: "Open", not_printed: "Kept unprinted", left_out: "Left out", old_cover: "Old covers", blank: "Blank", erased: "Erased" };
const RANKS = ["open", "filed", "not_printed", "left_out", "old_cover", "blank", "erased"];

/** A to Z, then AA, and so on. Digits would be taken for page numbers. */
const letters = (number) => (number ? letters(Math.floor((number - 1) / 26)) + String.fromCharCode(65 + ((number - 1) % 26)) : "");

export class Strip {
  isInFileOrder = false;
  #buttons = new Map();
  #numbers = new Map();

  constructor(frame, draft, viewer, mayDrag) {
    Object.assign(this, { draft, mayDrag, frame });
    this.thumbnails = new Thumbnails(`${viewer.path}/thumbnails?version=${frame.closest("#case").dataset.version}`, this.frame, () => viewer.fetching);
    for (const place of draft.standing.values()) if (place.disposition === "filed") place.awbs.forEach((awb) => this.#numberOf(awb));
  }

  /** A shipment's letters in this file, on its colour. */
  badge(awb) {
    return element("span", `badge ${this.#hueOf(awb)}`, letters(this.#numberOf(awb)));
  }

  /** A document's kind, and its tie or why it is not filed. */
  describe({ pages, place }) {
    const { draft } = this;
    const unmoved = pages.find((page) => !draft.isChanged(page));
    const { why, advice, proposed_because: because } = draft.standing.get(unmoved) ?? { why: "Your choice, not sent yet" };
    const kind = ["blank", "erased"].includes(place.disposition) ? HEADINGS[place.disposition] : draft.standing.get(parseInt(place.part)).kind;
    return { title: `${kind}, ${named(pages)}`, why, advice, because };
  }

  /** Where a page goes, in words. */
  whereTo(page) {
    const { disposition, awbs } = this.draft.places.get(page);
    return HEADINGS[disposition] ?? awbs.map(grouped).join(" + ");
  }

  draw() {
    const { draft, frame } = this;
    const groupOf = ({ place }) => (place.disposition === "open" ? "open" : fateOf(place));
    const documents = draft.documents();
    let groups = [...Map.groupBy(documents, groupOf).values()];
    groups.sort(([one], [other]) => RANKS.indexOf(one.place.disposition) - RANKS.indexOf(other.place.disposition));
    if (this.isInFileOrder) {
      const isNeedless = ([one]) => draft.isNeedless(one.pages[0]);
      const runs = [];
      for (const one of documents.filter((each) => !isNeedless([each]))) {
        if (runs.length && groupOf(runs.at(-1)[0]) === groupOf(one)) runs.at(-1).push(one);
        else runs.push([one]);
      }
      groups = [...runs, ...groups.filter(isNeedless)];
    }
    const [{ scrollTop }, focused] = [frame, document.activeElement];
    frame.replaceChildren(...groups.map((its) => this.#group(its)));
    frame.scrollTop = scrollTop;
    if (frame.contains(focused)) focused.focus({ preventScroll: true });
  }

  /** Marks the selected pages, and the one in view. */
  mark(selection, inView) {
    const selected = new Set(selection);
    for (const [page, button] of this.#buttons) {
      button.ariaPressed = String(selected.has(page));
      button.ariaCurrent = page === inView ? "page" : null;
    }
  }

  scrollTo(page) {
    if (this.isInFileOrder && this.draft.isNeedless(page)) return; // it is far off, at the strip's end
    const button = this.#buttons.get(page);
    const card = button?.closest(".document");
    (card?.offsetHeight < this.frame.clientHeight / 2 ? card : button)?.scrollIntoView({ block: "nearest" });
  }

  #group(documents) {
    const [{ pages: [page], place }] = documents;
    const awbs = place.disposition === "filed" ? place.awbs : [];
    const heading = element(
      "h2",
      "",
      ...awbs.map((awb) => this.badge(awb)),
      element("span", awbs.length && "awb", this.whereTo(page)),
      awbs.some((awb) => !this.draft.listed.has(awb)) && element("span", "tag warn", "Not listed"),
      element("span", "count", counted(documents.flatMap((one) => one.pages).length, "page")),
    );
    const group = element("div", `group ${awbs.length ? this.#hueOf(awbs[0]) : place.disposition}`, heading, ...documents.map((one) => this.#card(one)));
    Object.assign(group.dataset, { drop: "group", first: page });
    return group;
  }

  #card(one) {
    const { pages, place } = one;
    const { title, why } = this.describe(one);
    const bar = (step) => {
      const page = step < 0 ? pages[0] : pages.at(-1);
      if (!this.mayDrag || this.draft.isNeedless(page) || !this.draft.beside(page, step)) return null;
      const made = Object.assign(element("span", "boundary"), { draggable: true, title: `Drag this to the page where the document ${step < 0 ? "starts" : "ends"}` });
      Object.assign(made.dataset, { drag: "boundary", step });
      return made;
    };
    const proposal = place.disposition === "open" && place.awbs.length > 0 && element("p", "", "Proposed: ", ...place.awbs.map((awb) => element("span", "awb", `${grouped(awb)} `)));
    const card = element(
      "div",
      "document",
      element("div", "pages", bar(-1), ...pages.map((page) => this.#button(page)), bar(1)),
      element("div", "about", element("h3", "", title), element("p", "", why), proposal),
    );
    card.draggable = this.mayDrag;
    Object.assign(card.dataset, { drag: "document", drop: "document", first: pages[0] });
    return card;
  }

  #button(page) {
    if (!this.#buttons.has(page)) {
      const button = element("div", "thumbnail", this.thumbnails.canvasOf(page), element("span", "", String(page)));
      Object.assign(button.dataset, { page, drag: "page" });
      this.#buttons.set(page, Object.assign(button, { role: "button", draggable: this.mayDrag, tabIndex: -1 })); // Firefox drags no real button
    }
    const [button, isChanged] = [this.#buttons.get(page), this.draft.isChanged(page)];
    button.classList.toggle("changed", isChanged);
    return Object.assign(button, { ariaLabel: `Page ${page}${isChanged ? ", moved" : ""}` });
  }

  #numberOf(awb) {
    if (!this.#numbers.has(awb)) this.#numbers.set(awb, this.#numbers.size + 1);
    return this.#numbers.get(awb);
  }

  #hueOf(awb) {
    return `hue-${(this.#numberOf(awb) - 1) % HUES}`;
  }
}
