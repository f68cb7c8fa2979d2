// Shares out a file's pages. Each shipment's box of page ranges is the truth, so it can also be typed in.

import { grouped } from "./typing.js";

function ranges(pages) {
  const runs = [];
  for (const page of [...pages].sort((one, other) => one - other)) {
    if (runs.at(-1)?.[1] === page - 1) runs.at(-1)[1] = page;
    else runs.push([page, page]);
  }
  return runs.map(([first, last]) => (first === last ? first : `${first}-${last}`)).join(", ");
}

const box = (row) => row.querySelector("input");

export class Split {
  constructor(root, viewer) {
    Object.assign(this, { viewer, panel: root.querySelector("#split"), whose: root.querySelector("#whose") });
    this.list = this.panel.querySelector("ol");
  }

  get isOpen() {
    return !this.panel.hidden;
  }

  get isProposed() {
    return "proposed" in this.panel.dataset;
  }

  /** A line for each shipment that has pages. */
  get filings() {
    return this.#rows.filter((row) => box(row).value.trim()).map((row) => `${row.dataset.awb}:${box(row).value}`);
  }

  toggle() {
    this.panel.hidden = this.isOpen;
    const [first] = this.#rows;
    if (first && !this.filings.length) box(first).value = ranges(this.#run(1));
  }

  /** Gives the page in view, or the rest of its run, to the shipment before or after its own. */
  move(step, withRun) {
    const rows = this.#rows;
    const to = rows[rows.indexOf(this.#owners(this.viewer.page)[0]) + step];
    if (to) this.#give(withRun ? this.#run(this.viewer.page) : [this.viewer.page], to);
  }

  /** A shipment starts at the page in view. */
  start({ awb, is_listed: isListed }) {
    let row = this.#rows.find((one) => one.dataset.awb === awb);
    if (!row) {
      row = this.list.appendChild(this.panel.querySelector("template").content.firstElementChild.cloneNode(true));
      row.dataset.awb = awb;
      row.querySelector(".awb").textContent = grouped(awb);
      if (isListed) Object.assign(row.querySelector(".tag"), { className: "tag good", textContent: "Listed" });
    }
    this.#give(this.#run(this.viewer.page), row);
  }

  /** Marks whose the page in view is. */
  mark() {
    const owners = this.isOpen ? this.#owners(this.viewer.page) : [];
    for (const row of this.#rows) row.classList.toggle("has-page", owners.includes(row));
    if (!this.list.contains(document.activeElement)) owners[0]?.scrollIntoView({ block: "nearest" });
    const names = owners.slice(0, 2).map((row) => grouped(row.dataset.awb)).join(" + ") + (owners.length > 2 ? " …" : "");
    this.whose.textContent = this.isOpen ? `→ ${names || "no shipment"}` : "";
  }

  get #rows() {
    return [...this.list.children];
  }

  #pages(row) {
    const pages = new Set();
    for (const [, first, last = first] of box(row).value.matchAll(/(\d+)(?:\s*[-–]\s*(\d+))?/g)) {
      for (let page = Number(first); page <= Math.min(last, this.viewer.pages); page++) pages.add(page);
    }
    return pages;
  }

  #owners(page) {
    return this.#rows.filter((row) => this.#pages(row).has(page));
  }

  /** The page, and those after it that go where it goes. */
  #run(first) {
    const [owner] = this.#owners(first);
    const taken = owner ? this.#pages(owner) : new Set(this.#rows.flatMap((row) => [...this.#pages(row)]));
    const run = [];
    for (let page = first; page <= this.viewer.pages && taken.has(page) === Boolean(owner); page++) run.push(page);
    return run;
  }

  #give(pages, to) {
    const given = new Set(pages);
    for (const row of this.#rows) {
      const own = [...this.#pages(row)];
      const kept = own.filter((page) => !given.has(page));
      if (row === to) box(row).value = ranges([...kept, ...pages]);
      else if (kept.length < own.length) box(row).value = ranges(kept);
    }
  }
}
