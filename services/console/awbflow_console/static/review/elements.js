// Makes elements. Strings among the children stay text.

export function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), className ? { className } : {});
  made.append(...children.filter(Boolean));
  return made;
}

/** Changes a live region only if its words change, or a screen reader would read it again at every key. */
export function fill(region, ...children) {
  const fresh = element("div", "", ...children);
  if (fresh.textContent !== region.textContent) region.replaceChildren(...fresh.childNodes);
}
