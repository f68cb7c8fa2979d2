// The split screen: which pages are selected, and what each key does to them. Nothing counts until the draft is sent.

import { Draft } from "./draft.js";
import { element, fill } from "./elements.js";
import { ascending, from, named, pagesIn } from "./pages.js";
import { consequences } from "./printing.js";
import { keyOf } from "./saved_drafts.js";
import { Strip } from "./strip.js";

const MOST_SHIPMENTS = 200;

export class Split {
  /** Ascending page numbers. */
  selection;
  /** Where a selection made with Shift began. */
  #anchor;
  /** The last filed page that was in view. Its shipment is offered early. */
  #lastFiled;
  /** The last open page that was in view, to come back to. */
  #lastOpen;

  /** `screen` is the case, which shows the pages and is told when anything has `changed`. */
  constructor(screen, mayChange) {
    const { root, choices, viewer } = screen;
    const plan = JSON.parse(root.dataset.plan);
    const draft = new Draft(plan, mayChange && keyOf(screen.id, screen.user));
    Object.assign(this, { screen, root, choices, viewer, plan, draft, mayChange });
    this.strip = new Strip(root.querySelector("#strip"), draft, viewer, mayChange);
    this.selection = pagesIn(choices.pages);
    const wanted = draft.pages.filter((page) => !draft.isNeedless(page));
    const isPlain = draft.documents(wanted).length === 1 && `${wanted}` === `${this.selection}`;
    if (draft.steps.length) {
      this.selection = this.#around(draft.having("open")[0] ?? draft.steps.at(-1).moves[0].pages[0]);
      choices.clear();
    }
    if (draft.steps.length || !isPlain) this.open();
    else this.#offer();
    this.strip.frame.addEventListener("click", (event) => this.#clicked(event));
  }

  get isOpen() {
    return this.root.classList.contains("split");
  }

  get isRange() {
    return this.#anchor !== undefined;
  }

  open() {
    if (this.isOpen) return;
    this.root.classList.add("split");
    for (const part of this.root.querySelectorAll("#strip, #split-tools, #selection")) part.hidden = false;
    this.strip.draw();
    this.#offer();
    this.viewer.redraw();
  }

  /** What the buttons' `data-do` and the keys name. */
  get deeds() {
    const { draft, strip, selection } = this;
    const { page } = this.viewer;
    const looking = {
      split: () => this.open(),
      nextOpen: () => this.#goOn(page),
      order: () => {
        strip.isInFileOrder = !strip.isInFileOrder;
        this.root.querySelector("[data-do=order]").ariaPressed = String(strip.isInFileOrder);
        strip.draw();
        strip.scrollTo(page);
      },
    };
    const changing = {
      narrow: () => this.select(this.#narrower.pages, page),
      cut: () => this.#cut(page),
      joinBefore: () => this.change(this.#joining(page, -1)),
      joinAfter: () => this.change(this.#joining(page, 1)),
      propose: () => this.#advance(this.#accepting(selection)),
      proposeAll: () => this.#advance(this.#accepting(draft.pages)),
      leaveOut: () => this.#advance(draft.giving(selection, () => ({ disposition: "left_out", awbs: [] }))),
      keep: () => this.#advance(draft.giving(selection, () => ({ disposition: "not_printed", awbs: [] }))),
      release: () => this.change(this.#releasing),
      undo: () => this.#changed(draft.undo()),
    };
    return this.mayChange ? { ...looking, ...changing } : looking;
  }

  /** The page that an arrow key turns to. Among shipments it keeps to their pages, and among blanks to blanks. */
  pageBeside(step) {
    const { draft, strip } = this;
    const { page } = this.viewer;
    if (!this.isOpen || strip.isInFileOrder) return page + step;
    const alike = draft.pages.filter((one) => (one - page) * step > 0 && draft.isNeedless(one) === draft.isNeedless(page));
    return alike.at(step > 0 ? 0 : -1) ?? page + step;
  }

  /** The selection follows the page in view, but passes over blanks. With `isExtended` it grows to that page. */
  follow(page, isExtended) {
    if (isExtended) this.open();
    if (!this.isOpen) return;
    const { draft, selection } = this;
    this.#lookAt(page);
    if (isExtended) {
      const anchor = this.#anchor ?? this.viewer.page;
      const pages = from(Math.min(anchor, page), Math.max(anchor, page));
      const wanted = pages.filter((one) => !draft.isNeedless(one));
      this.#take(wanted.length ? wanted : pages);
      this.#anchor = anchor;
    } else if (!selection.includes(page) && !(draft.isNeedless(page) && selection[0] < page && page < selection.at(-1))) {
      this.#take(this.#around(page));
    }
  }

  select(pages, page = pages[0]) {
    this.#take(pages);
    return this.screen.showPage(page);
  }

  /** The moves that put the pages under a number, and with `isAlso` keep them under those that they have. */
  filing(pages, awb, isAlso) {
    const others = ({ disposition, awbs }) => (isAlso && disposition === "filed" ? awbs : []);
    return this.draft.giving(pages, (place) => ({ disposition: "filed", awbs: [...new Set([...others(place), awb])].sort() }));
  }

  file(pages, awb, isListed, isAlso) {
    return this.#advance(this.filing(pages, awb, isAlso), isListed ? awb : undefined, !isAlso);
  }

  settle(pages, fate) {
    return this.change(this.draft.giving(pages, () => fate));
  }

  change(moves) {
    if (this.#isIdle(moves)) return;
    this.draft.apply(moves);
    this.#changed(moves.flatMap((move) => move.pages));
  }

  /** The moves that make a document start (-1) or end (1) at a page of its own or of the document beside it. */
  boundaryMoves(pages, step, page) {
    const { draft } = this;
    const edge = step < 0 ? pages[0] : pages.at(-1);
    const beside = draft.beside(edge, step);
    const isOwn = pages.includes(page);
    const moved = isOwn ? pages.filter((one) => (one - page) * step > 0) : draft.documentOf(beside).filter((one) => (one - page) * step <= 0 && (one - edge) * step > 0);
    return moved.length && (isOwn || moved.includes(page)) ? [{ pages: moved, place: draft.places.get(isOwn ? beside : edge) }] : [];
  }

  /** Whether giving the selection a number would leave nothing to do but send. */
  get isAllInQuestion() {
    const { draft, selection } = this;
    const waiting = draft.having("open");
    const inQuestion = waiting.length ? waiting : draft.pages.filter((page) => !draft.isNeedless(page));
    return !draft.steps.length && `${inQuestion}` === `${selection}`;
  }

  /** The open pages that stand in the way of sending. A page that has been decided cannot be opened again. */
  get unplaced() {
    return this.draft.having("open").filter((page) => this.draft.isDecidedWhole || this.draft.standing.get(page).disposition !== "open");
  }

  /** Brings the screen up to date. `pending` are the moves that Enter would make. */
  mark(pending = []) {
    const { draft, root, selection, strip } = this;
    const { page } = this.viewer;
    const printing = root.querySelector("#printing");
    const lines = this.isOpen || this.plan.filings.length ? draft.trying(pending, () => consequences(draft, this.plan.filings)) : [];
    if (printing) fill(printing, ...lines.map(([label, words]) => element("p", /reprint|pull/.test(label) && "caution", element("strong", "", `${label}: `), words)));
    const isShown = this.isOpen || draft.isNeedless(page);
    fill(root.querySelector("#whose"), isShown && element("span", "unseen", `Page ${page}: `), isShown && strip.whereTo(page));
    if (!this.isOpen) return;
    if (draft.places.get(page).disposition === "open") this.#lastOpen = page;
    strip.mark(selection, page);

    const box = root.querySelector("#selection");
    const documents = draft.documents(selection);
    const { title, why, advice } = strip.describe(documents.find((one) => one.pages.includes(page)) ?? documents[0]);
    box.classList.toggle("settled", !draft.having("open", selection).length);
    fill(box.querySelector("h2"), documents.length > 1 ? `${documents.length} documents, ${named(selection)}` : title);
    fill(box.querySelector(".cause"), `${why}.`);
    fill(box.querySelector(".advice"), this.mayChange && advice);
    if (!this.mayChange) return;

    const button = (deed) => root.querySelector(`[data-do=${deed}]`);
    const { label, pages } = this.#narrower;
    button("narrow").firstElementChild.textContent = label;
    button("narrow").disabled = `${pages}` === `${selection}`;
    box.querySelector(".row").hidden = selection.every((one) => draft.isErased(one));
    button("propose").hidden = !this.#accepting(selection).length;
    button("release").hidden = !this.#releasing.length;
    button("proposeAll").disabled = !this.#accepting(draft.pages).length;
    button("nextOpen").disabled = !draft.having("open").length;
    button("undo").disabled = !draft.steps.length;
    button("cut").disabled = draft.documentOf(page)[0] === page;
    button("joinBefore").disabled = !this.#joining(page, -1).length;
    button("joinAfter").disabled = !this.#joining(page, 1).length;
  }

  #isIdle(moves) {
    return moves.every((move) => move.pages.every((page) => this.draft.isErased(page)));
  }

  #lookAt(page) {
    if (this.draft.places.get(page).disposition === "filed") this.#lastFiled = page;
  }

  #take(pages) {
    this.#anchor = undefined;
    this.selection = pages;
    this.open();
    this.#offer();
  }

  /** A page's document, with the other open ones that have the same proposal. */
  #around(page) {
    const { disposition, awbs } = this.draft.places.get(page);
    return disposition === "open" && awbs.length ? this.draft.alike(page) : this.draft.documentOf(page);
  }

  /** The next of: all that goes where the page goes, its document, and the page alone. */
  get #narrower() {
    const { draft, selection } = this;
    const { page } = this.viewer;
    const all = draft.places.get(page).disposition === "filed" ? "Select shipment" : "Select all alike";
    const scopes = [[all, draft.alike(page)], ["Select document", draft.documentOf(page)], ["Select page", [page]]];
    const [label, pages] = scopes.find(([, its]) => its.length < selection.length) ?? scopes.findLast(([, its]) => its.length === scopes[0][1].length);
    return { label, pages };
  }

  #clicked(event) {
    const thumbnail = event.target.closest(".thumbnail");
    const holder = event.target.closest("[data-first]");
    if (!holder) return;
    const page = Number(thumbnail?.dataset.page ?? holder.dataset.first);
    this.#lookAt(page);
    if (event.shiftKey) return this.screen.turnTo(page, true);
    if (holder.matches(".group")) return this.select(this.draft.alike(page));
    this.select(thumbnail && page === this.viewer.page && this.selection.length > 1 ? [page] : this.draft.documentOf(page), page);
  }

  #cut(page) {
    const { draft } = this;
    const pages = draft.documentOf(page);
    if (pages[0] !== page) this.change([{ pages: pages.filter((one) => one >= page), place: { ...draft.places.get(page), part: `${page} cut ${draft.steps.length}` } }]);
  }

  /** The moves that give a page, and the rest of its document on that side, to the document before or after. */
  #joining(page, step) {
    const { draft } = this;
    const pages = draft.documentOf(page).filter((one) => (one - page) * step >= 0);
    const beside = draft.beside(step < 0 ? pages[0] : pages.at(-1), step);
    return beside ? [{ pages, place: draft.places.get(beside) }] : [];
  }

  #accepting(pages) {
    const { draft } = this;
    return draft.giving(draft.having("open", pages).filter((page) => draft.places.get(page).awbs.length), () => ({ disposition: "filed" }));
  }

  /** The moves that put unprinted pages in the document before them, as a sheet's back is, or a cover in the next. */
  get #releasing() {
    const { draft } = this;
    const isWanted = (page) => page && ["filed", "open"].includes(draft.places.get(page).disposition);
    const pages = draft.isNeedless(this.viewer.page) && !this.selection.includes(this.viewer.page) ? [this.viewer.page] : this.selection;
    if (pages.some(isWanted)) return [];
    return draft.documents(pages).flatMap((one) => {
      const runs = draft.isNeedless(one.pages[0]) ? one.pages.map((page) => [page]) : [one.pages];
      return runs.flatMap((run) => {
        const both = [draft.beside(run[0], -1), draft.beside(run.at(-1), 1)];
        const beside = one.place.disposition === "old_cover" ? both.findLast(isWanted) : both.find(isWanted);
        return beside ? [{ pages: run, place: draft.places.get(beside) }] : [];
      });
    });
  }

  /** Makes the moves, and if they settle open pages goes on to the next. */
  #advance(moves, listed, goesOn = true) {
    const { draft } = this;
    const pages = moves.flatMap((move) => move.pages);
    if (this.#isIdle(moves)) return;
    const wereOpen = draft.having("open", pages).length > 0;
    draft.apply(moves, listed);
    this.#lastFiled = undefined;
    const waiting = wereOpen && goesOn ? draft.having("open") : [];
    const next = waiting.find((page) => page > pages[0]) ?? waiting[0];
    this.#changed(next ? this.#around(next) : pages);
  }

  #goOn(page) {
    const waiting = this.draft.having("open");
    const others = waiting.filter((one) => !this.selection.includes(one));
    const next = others.includes(this.#lastOpen) ? this.#lastOpen : (others.find((one) => one > page) ?? waiting[0]);
    if (next) this.select(this.#around(next), next);
  }

  /** Shows the draft after a step, with these pages selected. */
  #changed(pages) {
    if (!pages.length) return;
    this.screen.changed();
    this.strip.draw();
    const inOrder = ascending(pages);
    this.select(inOrder, inOrder.includes(this.viewer.page) ? this.viewer.page : inOrder[0]);
  }

  /** Offers the proposal, the shipments on either side and the one last looked at, and then the file's others. */
  #offer() {
    const { draft, selection, strip } = this;
    const notes = new Map();
    const add = (page, note) => {
      const place = draft.places.get(page);
      if (place?.disposition === "filed") for (const awb of place.awbs) notes.set(awb, notes.get(awb) ?? note);
    };
    if (this.mayChange) {
      for (const one of draft.documents(draft.having("open", selection))) {
        const { because } = strip.describe(one);
        for (const awb of one.place.awbs) notes.set(awb, because ? `Proposed: ${because}` : "Proposed");
      }
      const [before, after] = [draft.beside(selection[0], -1), draft.beside(selection.at(-1), 1)];
      if (draft.having("open", selection).length) add(this.#lastFiled, `You looked at page ${this.#lastFiled}`);
      add(before, `Page ${before}, before it`);
      add(after, `Page ${after}, after it`);
      for (const page of draft.pages.toSorted((one, other) => Math.abs(one - selection[0]) - Math.abs(other - selection[0]))) add(page, `Page ${page}`);
    }
    const filed = new Set(draft.having("filed").flatMap((page) => draft.places.get(page).awbs));
    const own = draft.documents(selection).map(({ place }) => (place.disposition === "filed" ? place.awbs : []));
    const shipments = [...notes]
      .filter(([awb]) => !own.every((awbs) => awbs.includes(awb)))
      .slice(0, MOST_SHIPMENTS)
      .map(([awb, note]) => ({ awb, note, badge: filed.has(awb) && strip.badge(awb), isListed: draft.listed.has(awb) }));
    this.choices.show(selection, shipments).then(() => this.screen.update());
  }
}
