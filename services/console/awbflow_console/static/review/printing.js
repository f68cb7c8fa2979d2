// Says what sending a draft would print, print again and hold back.

import { ascending, counted, named, pagesIn } from "./pages.js";
import { grouped } from "./typing.js";

/** Lines of [label, words]. `filings` are those that stand. */
export function consequences(draft, filings) {
  const { settled } = draft;
  if (!settled.length) return [];
  const isSettled = new Set(settled);
  const stays = (page, awb) => !isSettled.has(page) || draft.places.get(page).awbs.includes(awb);
  const filed = new Set(filings.flatMap(({ awb, pages }) => pagesIn(pages).map((page) => `${page} ${awb}`)));
  const added = (page) => draft.places.get(page).awbs.filter((awb) => !filed.has(`${page} ${awb}`));
  const [again, pulled] = [new Set(), new Set()];
  // A filing that loses a printed page is withdrawn, and its other pages are filed anew.
  for (const { awb, kept_pages: text, is_batched: isBatched } of filings) {
    const kept = pagesIn(text);
    if (!isBatched || kept.every((page) => stays(page, awb))) continue;
    for (const page of kept) (stays(page, awb) || draft.places.get(page).disposition === "filed" ? again : pulled).add(page);
  }
  const fresh = draft.having("filed", settled).filter((page) => added(page).length && !again.has(page));
  const awbs = [...new Set(fresh.flatMap(added))];
  const waiting = draft.having("open");
  return [
    ["To print", fresh, awbs.length === 1 ? ` under ${grouped(awbs[0])}` : ` under ${counted(awbs.length, "shipment")}`],
    ["To reprint", ascending(again), ", as a correction"],
    ["To pull", ascending(pulled), ", from the printed batch"],
    ["Not to print", settled.filter((page) => draft.places.get(page).disposition !== "filed" && !pulled.has(page)), ""],
    ["Still open", waiting, ""],
  ].flatMap(([label, pages, more]) => (pages.length ? [[label, named(pages) + more]] : []));
}
