// Sends dropped or chosen files, a few at a time, and follows each to its outcome.
import { say } from "../console.js";
import { fragments, pause } from "./fragments.js";

const AT_A_TIME = 3;
const MOST_ASKED = 50;
const CLUTTER = /^(\.|~\$|thumbs\.db$|desktop\.ini$)/i;
const byId = (id) => document.getElementById(id);
const { site, mostBytes } = byId("upload").dataset;
const waiting = [];
const undecided = new Map();
const tally = { chosen: 0, sending: 0, received: 0, failed: 0 };

/** The field empties itself, so that the next files are not sent under the last one's number. */
function takeAwb() {
  const { value } = byId("given-awb");
  byId("given-awb").value = "";
  return value;
}

function add(files, awb, folder = "") {
  for (const file of files) {
    const row = byId("sending").content.firstElementChild.cloneNode(true);
    row.querySelector(".name").textContent = row.querySelector(".name").title = file.name;
    byId("sent").prepend(row);
    // The key makes a second try safe, when the first arrived and only its answer was lost.
    const key = crypto.getRandomValues(new Uint32Array(4)).join("-");
    const query = new URLSearchParams({ name: file.name, key, urgent: byId("urgent").checked, awb, folder });
    waiting.push({ file, row, query });
    tally.chosen++;
  }
  sendNext();
}

function sendNext() {
  while (tally.sending < AT_A_TIME && waiting.length) {
    const one = waiting.shift();
    tally.sending++;
    send(one).then((id) => received(one, id), (error) => failed(one, error)).finally(() => {
      tally.sending--;
      sendNext();
    });
  }
  const failures = tally.failed ? ` ${tally.failed} not sent.` : "";
  byId("tally").textContent = tally.chosen ? `${tally.received} of ${tally.chosen} received.${failures}` : "";
}

/** fetch cannot tell how far an upload has got. */
function send({ file, row, query }) {
  return new Promise((resolve, reject) => {
    if (file.size > mostBytes) throw new RangeError(`A file may be at most ${Math.floor(mostBytes / 2 ** 20)} MB.`);
    const request = Object.assign(new XMLHttpRequest(), { responseType: "json" });
    request.open("POST", `${site}/upload?${query}`);
    request.setRequestHeader("Accept", "application/json");
    request.setRequestHeader("Content-Type", "application/octet-stream");
    request.setRequestHeader("X-CSRF-Token", document.querySelector('meta[name="csrf-token"]').content);
    request.upload.onprogress = ({ loaded, total }) => (row.querySelector("progress").value = loaded / (total || 1));
    request.onloadend = ({ target: { status, response } }) => {
      if (response?.id) resolve(response.id);
      else if (status === 422 && query.get("awb")) reject(new RangeError(response.detail));
      else reject(new Error(response?.detail ?? (status ? `That failed (${status}).` : "The console did not answer.")));
    };
    request.send(file);
  });
}

const element = (tag, className, textContent) => Object.assign(document.createElement(tag), { className, textContent });

function received({ row }, id) {
  tally.received++;
  row.querySelector(".name").href = `${site}/submissions/${id}`;
  row.querySelector(".state").replaceChildren(element("span", "tag info", "Received"));
  undecided.set(id, row.querySelector(".state"));
}

function failed(one, error) {
  tally.failed++;
  const state = one.row.querySelector(".state");
  const progress = state.firstElementChild;
  const again = element("button", "small", "Try again");
  again.hidden = error instanceof RangeError;
  again.onclick = () => {
    tally.failed--;
    state.replaceChildren(progress);
    waiting.push(one);
    sendNext();
  };
  state.replaceChildren(element("span", "tag bad", "Not sent"), ` ${error.message} `, again);
  byId("sent").prepend(one.row);
}

async function follow() {
  const ids = [...undecided.keys()].slice(0, MOST_ASKED);
  if (!ids.length) return;
  for (const outcome of await fragments(`${site}/outcomes?${new URLSearchParams(ids.map((id) => ["id", id]))}`)) {
    const { id, done } = outcome.dataset;
    const state = undecided.get(id);
    if (!state.firstChild.isEqualNode(outcome)) state.replaceChildren(outcome);
    undecided.delete(id);
    if (done === undefined) undecided.set(id, state); // at the back, so that slow ones hide no others
  }
}

async function addFolder(folder, awb) {
  const reader = folder.createReader();
  const next = () => new Promise((resolve, reject) => reader.readEntries(resolve, reject));
  for (let entries; (entries = await next()).length; ) {
    for (const entry of entries.filter(({ name }) => !CLUTTER.test(name))) {
      if (entry.isDirectory) await addFolder(entry, awb);
      else add([await new Promise((...ends) => entry.file(...ends))], awb, folder.fullPath);
    }
  }
}

byId("choose").onclick = () => byId("picker").click();
byId("picker").onchange = ({ target }) => {
  add(target.files, takeAwb());
  target.value = "";
};
for (const type of ["dragover", "dragleave", "drop"]) {
  document.addEventListener(type, (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    byId("upload").classList.toggle("hovered", type === "dragover");
    if (type !== "drop") return;
    const awb = takeAwb();
    for (const item of event.dataTransfer.items) {
      const entry = item.webkitGetAsEntry();
      if (entry?.isDirectory) addFolder(entry, awb).catch(() => say(`Not all of ${entry.name} could be read.`, "bad"));
      else if (item.kind === "file") add([item.getAsFile()], awb);
    }
  });
}
addEventListener("beforeunload", (event) => tally.sending && event.preventDefault());
for (;;) await pause(1).then(follow).catch(() => {}); // it asks again in a second
