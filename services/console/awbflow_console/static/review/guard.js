// Nothing is decided by a key or click that was meant for something seen earlier.

const CALM_MS = 450;

export class Guard {
  #since = Infinity;

  /** Something new has come into view, or a stray key was pressed. */
  restart() {
    this.#since = performance.now();
  }

  /**
   * Whether this press comes after a calm moment. One that does not starts the moment again, so no run of presses gets
   * through. It goes by when the press was made, since a busy browser hands it over late.
   */
  admits(event) {
    if (!event.repeat && !document.hidden && event.timeStamp - this.#since >= CALM_MS) return true;
    this.restart();
    return false;
  }
}
