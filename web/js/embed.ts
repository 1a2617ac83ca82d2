// dist/embed.js: defines <lockstep-diff> and upgrades fenced blocks. All else waits in element.js
// until a reader comes near one.
//
// It has no `export` and no `import.meta`, so it runs as a module or as a classic script. Only the
// latter runs in a page opened from a file, where it can then say why nothing more loads.

import { upgradeBlocks } from "./embed/blocks.ts";
import { Fallback } from "./embed/fallback.ts";
import { fitFrames } from "./embed/frames.ts";
import { loadRuntime } from "./embed/load.ts";
import type { Renderer } from "./embed/renderer.ts";
import { getSource } from "./embed/source.ts";

/** How far outside the window an element starts to load. */
const PRELOAD_MARGIN = "400px";

/** One retry serves every element that has failed, since they share their downloads. */
const retries = new EventTarget();
const retryFailedElements = (): boolean => retries.dispatchEvent(new Event("retry"));

function define(): void {
  if (customElements.get("lockstep-diff") !== undefined) return;

  class LockstepDiff extends HTMLElement {
    readonly #root = this.attachShadow({ mode: "open" });
    readonly #fallback = new Fallback(this.#root, retryFailedElements);
    readonly #mutationObserver = new MutationObserver((records) => {
      if (records.some((record) => !record.attributeName?.startsWith("data-"))) this.#refresh();
    });
    readonly #intersectionObserver = new IntersectionObserver(
      (entries) => {
        if (!entries.some((entry) => entry.isIntersecting)) return;
        this.#intersectionObserver.disconnect();
        this.#isNear = true;
        this.#refresh();
      },
      // The second margin serves hosts that scroll inside an element of their own.
      { rootMargin: PRELOAD_MARGIN, scrollMargin: PRELOAD_MARGIN } as IntersectionObserverInit,
    );
    readonly #retry = (): void => {
      if (this.dataset.state === "failed") this.#refresh();
    };
    #isNear = false;
    #renderer: Renderer | undefined;
    #generation = 0;

    constructor() {
      super();
      // Books and slide shows turn pages on keys, and would take an editor's for their own.
      for (const type of ["keydown", "keypress", "keyup"]) {
        this.#root.addEventListener(type, (event) => event.stopPropagation());
      }
    }

    connectedCallback(): void {
      const all = { attributes: true, childList: true, characterData: true, subtree: true };
      this.#mutationObserver.observe(this, all);
      this.#intersectionObserver.observe(this);
      retries.addEventListener("retry", this.#retry);
      this.#refresh();
    }

    disconnectedCallback(): void {
      this.#mutationObserver.disconnect();
      this.#intersectionObserver.disconnect();
      retries.removeEventListener("retry", this.#retry);
      this.#isNear = false;
      this.#generation += 1;
      this.#renderer?.stop();
    }

    async #refresh(): Promise<void> {
      const generation = ++this.#generation;
      const source = getSource(this);
      if (!this.#renderer?.isShown) {
        this.#fallback.show(source);
        this.dataset.state = this.#isNear ? "loading" : "waiting";
      }
      if (!this.#isNear) return;
      try {
        const { Live: Renderer } = await loadRuntime();
        if (generation !== this.#generation) return;
        this.#renderer ??= new Renderer(this, this.#root);
        await this.#renderer.show(source);
        if (generation !== this.#generation) return;
        this.#fallback.hide();
        this.dataset.state = "ready";
      } catch (error) {
        if (generation !== this.#generation) return;
        this.#renderer?.stop();
        this.#fallback.show(source, error instanceof Error ? error : new Error(String(error)));
        this.dataset.state = "failed";
      }
    }
  }

  customElements.define("lockstep-diff", LockstepDiff);
  upgradeBlocks();
  fitFrames();
  addEventListener("online", retryFailedElements);
}

// A server that renders a page may import this module, and has no document.
if (globalThis.document?.readyState === "loading") {
  document.addEventListener("DOMContentLoaded", define);
} else if (globalThis.document !== undefined) {
  define();
}
