// Keys and clicks. No letter decides anything by itself, so words typed in the wrong place do no harm.

const DEEDS = { ArrowUp: "up", ArrowDown: "down", Enter: "accept", Escape: "leave", Home: "first", End: "last", PageUp: "higher", PageDown: "lower", g: "pick", "=": "larger" };
const IN_A_BOX = ["Enter", "Escape", "PageUp", "PageDown"];

/** `shown` gives the case that is on the screen. */
export function listen(shown) {
  function press(control, event) {
    const one = shown();
    if (control.matches("a")) return event.type === "keydown" && control.click();
    if (one.isLeft) return;
    if ("closes" in control.dataset) control.closest("dialog").close();
    else if (control.dataset.opens) one.open(control.dataset.opens);
    else one.do(control.dataset.do, event);
  }

  document.addEventListener("click", (event) => {
    const control = event.target.closest("[data-do], [data-opens], [data-closes]");
    if (!control) return;
    if (event.detail) control.blur(); // or the next Enter would press it again
    press(control, event);
  });

  document.addEventListener("keydown", (event) => {
    const target = event.target.closest("dialog") ? document.body : event.target; // one that has closed keeps the focus for a frame
    const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
    const one = shown();
    if (key === "Enter" && event.repeat) {
      one.guard.restart();
      return event.preventDefault();
    }
    if (document.querySelector("dialog[open]")) return one.guard.restart();
    if (event.altKey || target.closest("header")) return;
    if (event.ctrlKey || event.metaKey) {
      const deed = key === "Enter" ? "send" : key === "z" && !target.matches("input:not([type=radio])") && "undo";
      if (!deed || one.isLeft) return;
      event.preventDefault();
      return one.do(deed, event);
    }
    if (key === "Enter" && target.matches("a, button")) return;

    const isInBox = target.matches("input:not([type=radio])");
    const isAway = target.id === "number" && ["ArrowUp", "ArrowDown"].includes(key) && !target.value;
    if (isInBox && !IN_A_BOX.includes(key) && !isAway) return;
    // A scanner types a house's first letter with Shift, or a clerk with Caps Lock: it must not be taken for a shortcut.
    const isCapital = /^[a-z]$/.test(key) && (event.shiftKey || event.key !== key);
    if (isCapital && one.typing?.takesHouses && !one.isLeft) return one.typing.box.focus();
    const control = [...document.querySelectorAll("[data-key]")].find((each) => each.dataset.key === key && each.checkVisibility());
    if (control) {
      event.preventDefault();
      press(control, event);
    } else if (one.isLeft) {
      return;
    } else if (DEEDS[key]) {
      event.preventDefault();
      one.do(key === "Enter" && target.id === "page" ? "go" : DEEDS[key], event);
    } else if (/^\d$/.test(key)) {
      one.typing?.box.focus();
    } else if (key.length === 1) {
      one.guard.restart();
    }
  });

  document.addEventListener("paste", (event) => {
    if (!event.target.closest("input")) shown().typing?.set(event.clipboardData.getData("text").slice(0, 40));
  });
}
