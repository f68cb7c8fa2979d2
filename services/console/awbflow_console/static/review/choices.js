// The numbers on offer for the selected pages: those that were seen on them, and then the file's other shipments.

import { element } from "./elements.js";
import { ranges } from "./pages.js";
import { grouped } from "./typing.js";

const PAUSE_MS = 120; // so that a held key asks for none of the pages on its way

export class Choices {
  /** It settles once the numbers of the selected pages have come. */
  loading = Promise.resolve();
  #wanted;
  /** The number that the server has chosen, which may be one that no page shows. */
  #suggested;

  constructor(root) {
    Object.assign(this, { path: root.dataset.path, box: root.querySelector("#choices") });
    this.#wanted = this.pages;
    this.#suggested = this.box?.dataset.suggested;
  }

  /** Those that it shows the numbers of, as ranges. */
  get pages() {
    return this.#seen?.dataset.pages ?? "";
  }

  get radios() {
    return [...(this.box?.querySelectorAll("[name=candidate]") ?? [])];
  }

  get chosen() {
    return this.radios.find((one) => one.checked);
  }

  clear() {
    this.#suggested = undefined;
    for (const radio of this.radios) radio.checked = false;
  }

  /** `shipments` are each { awb, note, badge, isListed }, best first. */
  show(pages, shipments) {
    const wanted = ranges(pages);
    this.shipments = shipments;
    if (wanted !== this.#wanted) {
      this.#wanted = wanted;
      this.#seen.replaceChildren();
      this.clear();
      this.box.ariaBusy = "true";
      this.loading = this.#load(wanted);
    }
    this.#offerShipments();
    return this.loading;
  }

  get #seen() {
    return this.box?.querySelector("#candidates");
  }

  async #load(pages) {
    await new Promise((resolve) => setTimeout(resolve, PAUSE_MS));
    if (pages !== this.#wanted) return;
    const text = await fetch(`${this.path}/numbers?${new URLSearchParams({ pages })}`).then((answer) => answer.text(), () => "");
    if (pages !== this.#wanted) return;
    const seen = new DOMParser().parseFromString(text, "text/html").getElementById("candidates");
    if (seen) this.#seen.replaceWith(document.adoptNode(seen));
    else this.#seen.replaceChildren(element("p", "caution", "The numbers that were read here cannot be loaded."));
    this.box.ariaBusy = "false";
    this.#offerShipments();
  }

  #offerShipments() {
    const chosen = this.chosen?.value ?? this.#suggested;
    const seen = new Map([...this.#seen.querySelectorAll("input")].map((radio) => [radio.value, radio.closest("label")]));
    for (const note of this.#seen.querySelectorAll(".relation")) note.remove();
    const rows = this.shipments.flatMap(({ awb, note, badge, isListed }) => {
      const relation = element("span", "relation", badge, note);
      if (seen.has(awb)) return seen.get(awb).append(relation) ?? [];
      const radio = Object.assign(element("input"), { type: "radio", name: "candidate", value: awb });
      Object.assign(radio.dataset, { whole: "" }, isListed && { listed: "" });
      return element("label", "candidate brief", element("span", "number", radio, element("strong", "awb", grouped(awb)), !isListed && element("span", "tag warn", "Not listed"), relation));
    });
    this.box.querySelector("#shipments").replaceChildren(...rows);
    for (const radio of this.radios) radio.checked = radio.value === chosen;
  }
}
