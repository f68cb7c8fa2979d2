// Keeps half-made splits in this browser, through notes, parking and reloads. They hold only page numbers and AWBs.

const PREFIX = "awbflow split ";
const KEPT_MS = 31 * 24 * 3600_000; // a case can be parked for 30 days
/** For a browser that stores nothing. It lasts until the page is loaded again. */
const unstored = new Map();

export const keyOf = (submissionId, user) => `${PREFIX}${submissionId} ${user}`;

export function load(key) {
  try {
    return unstored.has(key) ? unstored.get(key) : JSON.parse(localStorage.getItem(key));
  } catch {
    return null;
  }
}

/** With null, it forgets the draft. */
export function store(key, draft) {
  try {
    if (draft) localStorage.setItem(key, JSON.stringify({ ...draft, at: Date.now() }));
    else localStorage.removeItem(key);
    unstored.delete(key);
  } catch {
    unstored.set(key, draft);
  }
}

/** Forgets the drafts that are too old, and everyone's of an erased submission. */
export function sweep(erasedId) {
  try {
    for (const key of Object.keys(localStorage).filter((one) => one.startsWith(PREFIX))) {
      if (key.startsWith(keyOf(erasedId, "")) || !(Date.now() - load(key)?.at < KEPT_MS)) localStorage.removeItem(key);
    }
  } catch {
    // then none is stored
  }
}
