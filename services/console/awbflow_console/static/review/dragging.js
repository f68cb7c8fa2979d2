// Drags pages, documents and boundaries about the split screen. Each drop does what some keys do too.

export function allowDragging(root, split, typing) {
  let dragged = null;
  let lit = null;

  function light(target) {
    lit?.classList.remove("target");
    lit = target;
    lit?.classList.add("target");
  }

  /** What a drop on this element would land on, and what it would do. */
  function dropOn(over) {
    const { draft } = split;
    const { pages, step } = dragged;
    if (step) {
      const thumbnail = over.closest(".thumbnail");
      const moves = thumbnail && split.boundaryMoves(pages, step, Number(thumbnail.dataset.page));
      return moves?.length ? [thumbnail, () => split.change(moves)] : [];
    }
    const target = over.closest("[data-drop], .candidate:has([data-whole])");
    if (!target) return [];
    const radio = target.querySelector("[name=candidate]");
    if (radio) return [target, () => split.file(pages, radio.value, "listed" in radio.dataset)];
    const { drop, first } = target.dataset;
    if (drop === "typed") return [target, () => (typing.checked ? split.file(pages, typing.checked.awb, typing.checked.is_listed) : split.select(pages).then(() => typing.box.focus()))];
    if (!first) return [target, () => split.settle(pages, { disposition: drop, awbs: [] })];
    const place = draft.places.get(Number(first));
    if (draft.isNeedless(Number(first)) || pages.includes(Number(first)) && drop === "document") return [];
    if (drop === "document") return [target, () => split.change([{ pages, place }])];
    return [target, () => split.settle(pages, { disposition: place.disposition, awbs: place.disposition === "open" ? [] : place.awbs })];
  }

  root.addEventListener("dragstart", (event) => {
    const source = event.target.closest?.("[data-drag]");
    if (!source) return;
    const page = Number(source.dataset.page);
    const inCard = [...source.closest(".document").querySelectorAll(".thumbnail")].map((one) => Number(one.dataset.page));
    dragged = { pages: page ? (split.isRange && split.selection.includes(page) ? split.selection : [page]) : inCard, step: Number(source.dataset.step) };
    event.dataTransfer.effectAllowed = "move";
    event.dataTransfer.setData("application/x-awbflow-pages", dragged.pages.join());
  });

  for (const type of ["dragenter", "dragover"]) {
    root.addEventListener(type, (event) => {
      if (!dragged) return;
      light(dropOn(event.target)[0]);
      if (lit) event.preventDefault();
    });
  }

  root.addEventListener("drop", (event) => {
    if (!dragged) return;
    event.preventDefault();
    const [, action] = dropOn(event.target);
    end(); // its source may be drawn anew, and then tells of no end
    action?.();
  });

  function end() {
    dragged = null;
    light(null);
  }
  root.addEventListener("dragend", end);
}
