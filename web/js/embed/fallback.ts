// What an element shows before Lockstep has loaded, and if it cannot: the code, and any reason.

import { DOWNLOAD_ERROR } from "./download-error.ts";
import type { Source, Version } from "./source.ts";

// A constructed sheet needs no `'unsafe-inline'` in the host's Content-Security-Policy.
const STYLES = `
:host { display: block; margin-block: 1em }
:host([hidden]) { display: none }
.sizer { display: grid; grid-template-columns: minmax(240px, 100vw) }
.fallback { contain: inline-size; display: flex; flex-wrap: wrap; gap: 0 16px; min-height: 96px; padding: 4px 16px;
  border: 1px solid #8886; border-radius: 8px; font: 15px/1.5 system-ui, sans-serif;
  letter-spacing: normal; text-align: left; text-transform: none; direction: ltr }
.fallback > * { flex: 1 1 260px; min-width: 0; margin: 8px 0 }
.fallback > p { flex-basis: 100%; font-weight: 600 }
.fallback > button { flex: none; font: inherit }
.fallback pre { margin: 0; overflow-x: auto; font: 13px/1.5 ui-monospace, monospace }
`;

let sheet: CSSStyleSheet | undefined;

export class Fallback {
  readonly #root: ShadowRoot;
  readonly #box = createElement("div");
  readonly #retryButton = createElement("button", "Try again");

  constructor(root: ShadowRoot, onRetry: () => void) {
    this.#root = root;
    this.#retryButton.addEventListener("click", onRetry);
    // Size containment leaves the contents no intrinsic width. This gives the element one, for a
    // parent that shrinks to fit: a flex item, a table cell or a float.
    const sizer = createElement("div");
    sizer.className = "sizer";
    root.append(sizer);
    this.#box.className = "fallback";
    if (sheet === undefined) {
      sheet = new CSSStyleSheet();
      sheet.replaceSync(STYLES);
    }
    root.adoptedStyleSheets = [sheet];
  }

  show(source: Source, error?: Error): void {
    this.#box.replaceChildren(...renderSource(source));
    if (error !== undefined) {
      const pieces = `This comparison cannot run. ${error.message}`.split("`");
      const message = createElement(
        "p",
        ...pieces.map((piece, index) => (index % 2 ? createElement("code", piece) : piece)),
      );
      message.role = "alert";
      this.#box.append(message);
      if (error.name === DOWNLOAD_ERROR) this.#box.append(this.#retryButton);
    }
    this.#root.append(this.#box);
  }

  hide(): void {
    this.#box.remove();
  }
}

function renderSource(source: Source): HTMLElement[] {
  if ("block" in source) return [createElement("div", createElement("pre", source.block))];
  if ("example" in source) return [createElement("div", `Lockstep's example “${source.example}”`)];
  if ("link" in source) return [createElement("div", "A pair from a Lockstep link")];
  return [renderVersion("Old version", source.old), renderVersion("New version", source.new)];
}

function renderVersion(title: string, version: Version = { text: "" }): HTMLElement {
  return createElement(
    "div",
    title,
    createElement("pre", "text" in version ? version.text : version.url),
  );
}

function createElement(tag: string, ...children: (Node | string)[]): HTMLElement {
  const element = document.createElement(tag);
  element.append(...children);
  return element;
}
