// What Enter would do on a case screen as it stands.

import { counted, named, sentence } from "./pages.js";
import { grouped } from "./typing.js";

/** Its button's `words`, and if there is one its `action`, with the `moves` that this would add to the draft. */
export function offer(screen, isAlso = false) {
  const { typing, choices, split } = screen;
  const { chosen } = choices;
  if (typing.text && !typing.checked) return { words: "Finish the number" };
  if (typing.text) return underNumber(screen, typing.checked.awb, typing.checked.is_listed, isAlso);
  if (chosen && !("whole" in chosen.dataset)) return { words: "Correct this number", action: () => typing.set(chosen.value) };
  if (chosen) return underNumber(screen, chosen.value, "listed" in chosen.dataset, isAlso);

  const { draft, unplaced } = split;
  const { settled } = draft;
  if (settled.length && !draft.having("open").length) return { words: `Send ${named(settled)}`, action: () => screen.file(draft.fields) };
  const maySendPart = settled.length > 0 && !unplaced.length;
  if (draft.having("open").length && !draft.having("open", split.selection).length) return { words: "Go to the next open page", action: split.deeds.nextOpen, maySendPart };
  return { words: choices.radios.length ? "Choose with ↓, or type a number" : "Type the number", maySendPart };
}

function underNumber(screen, awb, isListed, isAlso) {
  const { split } = screen;
  const { draft, selection } = split;
  if (selection.every((page) => draft.isErased(page))) return { words: "An erased page cannot be filed" };
  const moves = split.filing(selection, awb, isAlso);
  const isThere = ({ place }) => place.disposition === "filed" && `${place.awbs}` === awb;
  if (draft.documents(selection).every(isThere)) return { words: `${sentence(named(selection))}: under it already` };
  if (!split.isAllInQuestion) return { words: `Put ${named(selection)} under ${grouped(awb)}`, action: () => split.file(selection, awb, isListed, isAlso), moves };
  const count = selection.length;
  const pages = count < draft.pages.length ? ` ${named(selection)}` : count > 1 ? ` all ${counted(count, "page")}` : "";
  // Shift keeps it in the draft, so that a second number can follow.
  const action = () => (isAlso ? split.file(selection, awb, isListed, true) : screen.file(draft.trying(moves, () => draft.fields)));
  return { words: `File${pages} under ${grouped(awb)}`, action, moves };
}
