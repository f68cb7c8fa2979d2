// Lists of page numbers, to and from ranges such as "1-3, 7".

export const ascending = (pages) => [...pages].sort((one, other) => one - other);

export const from = (first, last) => Array.from({ length: last - first + 1 }, (_, step) => first + step);

export function ranges(pages) {
  const runs = [];
  for (const page of ascending(pages)) {
    if (runs.at(-1)?.[1] === page - 1) runs.at(-1)[1] = page;
    else runs.push([page, page]);
  }
  return runs.map(([first, last]) => (first === last ? first : `${first}-${last}`)).join(", ");
}

export function pagesIn(text) {
  return [...text.matchAll(/(\d+)(?:-(\d+))?/g)].flatMap(([, first, last = first]) => from(Number(first), Number(last)));
}

export const counted = (count, thing) => `${count.toLocaleString("en")} ${thing}${count === 1 ? "" : "s"}`;

/** Such as "pages 1–3, 7", or their count if that would be long. */
export function named(pages) {
  const text = ranges(pages).replaceAll("-", "–");
  return text.length > 18 ? counted(pages.length, "page") : `page${pages.length === 1 ? "" : "s"} ${text}`;
}

export const sentence = (words) => words.charAt(0).toUpperCase() + words.slice(1);
