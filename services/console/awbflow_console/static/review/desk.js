// Goes from case to case without leaving the page. The next one is claimed and loaded while this one is looked at.

import { ask, say } from "../console.js";
import { Case, complain } from "./case.js";
import { listen } from "./keys.js";
import { free } from "./lease.js";

const MOST_SKIPPED = 400;
const passed = [];
const nextAddress = document.getElementById("case").dataset.next;
let shown;
/** A promise of the next case, or of null. Its lease is not renewed, so it is not kept from others for long. */
let ahead = null;
let aheadLease = null;
/** It is on the screen, but its claim has not been answered yet. */
let arriving = null;

async function load(address) {
  const answer = await fetch(address);
  const page = new DOMParser().parseFromString(await answer.text(), "text/html");
  const root = page.getElementById("case");
  if (!root) throw new Error("The case cannot be loaded. Load this page again.");
  return Object.assign(new Case(document.adoptNode(root), address, desk), { title: page.title, menu: page.querySelector("header") });
}

async function claimNext() {
  const skipped = [...passed.slice(-MOST_SKIPPED), shown.id].map((id) => ["skipped", id]);
  const next = await ask(nextAddress, new URLSearchParams(skipped));
  aheadLease = next.id ? next : null;
  return next.id ? load(next.screen) : null;
}

function lookAhead() {
  ahead ??= shown.next ? claimNext().catch(() => null) : null;
}

function show(next) {
  shown.root.replaceWith(next.root);
  document.querySelector("header").replaceWith(next.menu);
  document.title = next.title;
  history.replaceState(null, "", next.address);
  shown = next;
  return next.begin();
}

/** False if there is no next case. One that was loaded ahead may have been taken or settled since. */
async function goOn() {
  const loaded = ahead;
  ahead = null;
  const next = (await loaded) ?? (await claimNext());
  if (!next) return false;
  aheadLease = null;
  arriving = next;
  const answer = await show(next);
  arriving = null;
  if (answer?.claim && answer.version === Number(next.version)) lookAhead();
  else if (answer?.claim) await reload();
  else if (answer || !next.next) return leave(next).then(goOn);
  return true;
}

function leave(one) {
  one.isLeft = true;
  return Promise.resolve(one.lease?.end());
}

async function reload() {
  const [fresh] = await Promise.all([load(shown.address), leave(shown)]);
  await show(fresh);
  lookAhead();
}

function tell(one, said, tone) {
  say(`${one.name.length > 50 ? `${one.name.slice(0, 49)}…` : one.name}: ${said}`, tone);
  const back = Object.assign(document.createElement("a"), { href: one.address, textContent: "Go back " });
  back.dataset.key = "b";
  back.append(Object.assign(document.createElement("kbd"), { textContent: "B" }));
  document.querySelector("#said p").append(back);
}

const desk = {
  /** With no answer, it was skipped. */
  async done(one, { said = "Skipped.", stays = false, warns = false } = {}) {
    if (one.isLeft) return;
    const tone = warns ? "warn" : "good"; // a warning does not fade
    const left = leave(one);
    try {
      if (stays || !one.next) {
        await left.then(reload);
        return say(said, tone);
      }
      passed.push(one.id);
      tell(one, said, tone);
      if (await goOn()) return;
      shown.root.replaceWith(document.getElementById("ended"));
      document.getElementById("ended").hidden = false;
      document.title = "Review · awbflow";
      history.replaceState(null, "", one.queue);
    } catch (error) {
      complain(error);
    }
  },

  async changed(one) {
    if (one === arriving || one.isLeft) return;
    try {
      await reload();
      say("This case has just been changed or settled elsewhere. This is how it stands now.", "warn");
    } catch (error) {
      complain(error);
    }
  },
};

shown = new Case(document.getElementById("case"), location.href, desk);
listen(() => shown);
shown.begin().then(lookAhead);

addEventListener("pagehide", () => {
  leave(shown);
  if (aheadLease) free(aheadLease.path, aheadLease.claim);
});
addEventListener("pageshow", (event) => event.persisted && location.reload());
addEventListener("focus", () => shown.guard.restart());
