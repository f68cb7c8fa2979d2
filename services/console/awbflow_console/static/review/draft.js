// A split that is being made: where each page stands, and the steps by which the clerk has moved some.
//
// A page's place is { part, disposition, awbs }. Pages with the same place are one document. `part` starts with the
// number of a page that has the document's kind. An open page's `awbs` are its proposals.

import { pagesIn, ranges } from "./pages.js";
import * as saved from "./saved_drafts.js";

const NEEDLESS = ["blank", "old_cover", "erased"];

export const fateOf = ({ disposition, awbs }) => `${disposition} ${awbs.join("+")}`;

export class Draft {
  /** By page: its place on the server, with that document's words. */
  standing = new Map();
  /** By page. */
  places;
  /** Each is { moves: [{ pages, place }], listed }. */
  steps = [];
  #key;

  /** With no `key`, it is neither saved nor restored. */
  constructor(plan, key) {
    for (const { pages: text, disposition, awb, ...words } of plan.documents) {
      const pages = pagesIn(text);
      for (const page of pages) {
        const other = this.standing.get(page); // under a second AWB, or filed while it is open again
        const awbs = [...(other?.disposition === disposition ? other.awbs : []), ...(awb ? [awb] : [])].sort();
        if (other?.disposition !== "open" || disposition === "open") this.standing.set(page, { part: `${pages[0]}`, disposition, awbs, ...words });
      }
    }
    this.standing = new Map([...this.standing].sort(([one], [other]) => one - other));
    this.pages = [...this.standing.keys()];
    this.listed = new Set(plan.listed);
    this.isDecidedWhole = plan.is_decided_whole;
    this.#key = key;
    this.#restore(key && saved.load(key));
  }

  /** One step, which one undo takes back. `listed` is an AWB in it that is known to be on the list. */
  apply(moves, listed) {
    const kept = ({ part, disposition, awbs }) => ({ part, disposition, awbs });
    this.steps.push({ moves: moves.map(({ pages, place }) => ({ pages: pages.filter((page) => !this.isErased(page)), place: kept(place) })), listed });
    this.#play(this.steps.at(-1));
    this.#save();
  }

  /** Gives the pages that it has put back. */
  undo() {
    const step = this.steps.pop();
    this.#replay();
    this.#save();
    return step?.moves.flatMap((move) => move.pages) ?? [];
  }

  forget() {
    saved.store(this.#key, null);
  }

  /** The moves that give the pages a fate, each staying in its own document. */
  giving(pages, fate) {
    return this.documents(pages).map((one) => ({ pages: one.pages, place: { ...one.place, ...fate(one.place) } }));
  }

  /** The documents that these pages make, in order. */
  documents(pages = this.pages) {
    const keyOf = (place) => `${this.#isNeedless(place) ? "" : place.part} ${fateOf(place)}`;
    return [...Map.groupBy(pages, (page) => keyOf(this.places.get(page))).values()].map((its) => ({ pages: its, place: this.places.get(its[0]) }));
  }

  documentOf(page) {
    if (this.isNeedless(page)) return [page];
    return this.alike(page).filter((other) => this.places.get(other).part === this.places.get(page).part);
  }

  /** The pages that go where this one goes. */
  alike(page) {
    const fate = fateOf(this.places.get(page));
    return this.pages.filter((other) => fateOf(this.places.get(other)) === fate);
  }

  /** The nearest page before (-1) or after (1) that is no blank, old cover or erased one. */
  beside(page, step) {
    do page += step;
    while (this.places.has(page) && this.isNeedless(page));
    return this.places.has(page) ? page : undefined;
  }

  isNeedless(page) {
    return this.#isNeedless(this.places.get(page));
  }

  isErased(page) {
    return this.standing.get(page).disposition === "erased";
  }

  isChanged(page) {
    return fateOf(this.places.get(page)) !== fateOf(this.standing.get(page));
  }

  having(disposition, pages = this.pages) {
    return pages.filter((page) => this.places.get(page).disposition === disposition);
  }

  /** The pages that sending would settle or move. */
  get settled() {
    return this.pages.filter((page) => this.isChanged(page) && this.places.get(page).disposition !== "open");
  }

  /** The form's fields that say so. */
  get fields() {
    const settled = this.isDecidedWhole ? this.pages : this.settled;
    const under = this.having("filed", settled).flatMap((page) => this.places.get(page).awbs.map((awb) => ({ awb, page })));
    const lines = [...Map.groupBy(under, (one) => one.awb)].map(([awb, its]) => `${awb}:${ranges(its.map((one) => one.page))}`);
    return { filings: lines.join("\n"), left_out: ranges(this.having("left_out", settled)), not_printed: ranges(this.having("not_printed", settled)) };
  }

  /** What `look` finds while the moves are made for a moment. */
  trying(moves, look) {
    const { places } = this;
    this.places = new Map(places);
    this.#play({ moves });
    const found = look();
    this.places = places;
    return found;
  }

  #isNeedless(place) {
    return NEEDLESS.includes(place.disposition);
  }

  #play({ moves, listed }) {
    for (const { pages, place } of moves) for (const page of pages) this.places.set(page, place);
    if (listed) this.listed.add(listed);
  }

  #replay() {
    this.places = new Map(this.standing);
    for (const step of this.steps) this.#play(step);
  }

  #save() {
    const moved = this.steps.flatMap((step) => step.moves.flatMap((move) => move.pages));
    const was = Object.fromEntries(moved.map((page) => [page, this.#decided(page)]));
    saved.store(this.#key, this.steps.length ? { steps: this.steps, was } : null);
  }

  /** Takes up a saved draft, but for the pages that have been decided since. */
  #restore(draft) {
    const stands = (page) => this.standing.has(page) && draft.was[page] === this.#decided(page);
    for (const { moves, listed } of draft?.steps ?? []) {
      const left = moves.map(({ pages, place }) => ({ pages: pages.filter(stands), place })).filter((move) => move.pages.length);
      if (left.length) this.steps.push({ moves: left, listed });
    }
    this.#replay();
    if (draft) this.#save();
  }

  #decided(page) {
    const place = this.standing.get(page);
    return place.disposition === "open" ? "open" : fateOf(place);
  }
}
