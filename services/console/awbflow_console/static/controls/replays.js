// Offers only the fields that a mode takes, and keeps a running replay's report up to date.

const LOOK_MILLISECONDS = 2000;
const form = document.getElementById("start");
const replay = document.getElementById("replay");

function fitFields() {
  for (const fields of form.querySelectorAll("[data-modes]")) {
    fields.hidden = fields.disabled = !fields.dataset.modes.split(" ").includes(form.elements.mode.value);
  }
}

async function look() {
  const html = document.hidden ? "" : await fetch(location.href).then((answer) => answer.text(), () => "");
  const later = new DOMParser().parseFromString(html, "text/html").getElementById("replay");
  if (later && later.dataset.state !== replay.dataset.state) return location.reload();
  const findings = document.getElementById("findings");
  if (later && !findings.contains(document.activeElement)) findings.replaceWith(later.querySelector("#findings"));
  setTimeout(look, LOOK_MILLISECONDS);
}

if (form) {
  form.addEventListener("change", fitFields);
  addEventListener("pageshow", fitFields);
  fitFields();
}
if (replay?.dataset.state === "running") setTimeout(look, LOOK_MILLISECONDS);
