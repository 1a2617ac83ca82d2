// Keeps the playground's components in an element's shadow root in step with its attributes.
//
// Invariant: a reader's edits last as long as the author's code stays the same, whatever else
// changes, and never outlast it.

import { Embed } from "lockstep-web";
import type { Report } from "../../package/report.js";
import { createDownloadError } from "./download-error.ts";
import type { Source, Version } from "./source.ts";
import { type Edits, loadEdits, saveEdits } from "./storage.ts";
import { followTheme } from "./theme.ts";

/** `Code` in web/src/embed/setup.rs. */
type Code =
  { versions: { old: string; new: string } } | Exclude<Source, { old?: Version; new?: Version }>;

/** `EditEvent` in web/src/embed/element.rs. */
interface EditEvent {
  /** Null if they are the author's. */
  versions: { old: string; new: string } | null;
  isExercise: boolean;
}

/** Attributes that hosts change freely, and that are no reason to start again. */
const IGNORED_ATTRIBUTES = /^(class|style|id|hidden|title|tabindex|theme|data-.*|aria-.*)$/;

const sheet = new CSSStyleSheet();
sheet.replaceSync(STYLES);

export class Renderer {
  readonly #host: HTMLElement;
  readonly #root: ShadowRoot;
  readonly #stage = document.createElement("div");
  readonly #applyTheme: () => void;
  readonly #fetched = new Map<string, string>();
  #embed: Embed | undefined;
  /** The source and the attributes that are shown. */
  #renderKey = "";
  #edits: Edits | undefined;
  #generation = 0;

  constructor(host: HTMLElement, root: ShadowRoot) {
    this.#host = host;
    this.#root = root;
    this.#stage.className = "stage";
    root.adoptedStyleSheets = [...root.adoptedStyleSheets, sheet];
    this.#applyTheme = followTheme(host, root, this.#stage);
  }

  get isShown(): boolean {
    return this.#embed !== undefined;
  }

  /** Rejects with a message for the author if the source or an attribute is wrong. */
  async show(source: Source): Promise<void> {
    const generation = ++this.#generation;
    this.#applyTheme();
    const all = [...this.#host.attributes].map(({ name, value }) => [name, value] as const);
    const attributes = all.filter(([name]) => !IGNORED_ATTRIBUTES.test(name));
    const renderKey = JSON.stringify([source, attributes]);
    if (renderKey === this.#renderKey) return;
    const code = await this.#resolve(source);
    if (generation !== this.#generation) return;
    this.#unmount();
    this.#mount(code, attributes);
    this.#renderKey = renderKey;
  }

  stop(): void {
    this.#generation += 1;
    this.#unmount();
  }

  #mount(code: Code, attributes: unknown): void {
    const original = JSON.stringify(code);
    const key = this.#host.getAttribute("remember");
    // Without `remember`, only an exercise is saved, and its code identifies it.
    const answerKey = `exercise ${original}`;
    const filterCurrent = (edits?: Edits): Edits | undefined =>
      edits?.original === original ? edits : undefined;
    const edits = filterCurrent(this.#edits ?? (key === null ? undefined : loadEdits(key)));
    const answer = key === null ? filterCurrent(loadEdits(answerKey)) : undefined;
    this.#edits = edits;
    const onEdit = (json: string): boolean => {
      const { versions, isExercise }: EditEvent = JSON.parse(json);
      this.#edits = versions === null ? undefined : { original, ...versions };
      return (key === null && !isExercise) || saveEdits(key ?? answerKey, this.#edits);
    };
    const site = this.#getPlaygroundUrl();
    const request = JSON.stringify({ code, attributes, edits, answer, site });
    this.#root.append(this.#stage);
    this.#embed = new Embed(this.#stage, request, onEdit, (json, isSolved) =>
      this.#dispatchVerdict(json, isSolved),
    );
  }

  #unmount(): void {
    this.#embed?.destroy();
    this.#embed = undefined;
    this.#renderKey = "";
    this.#stage.remove();
    this.#clearVerdict();
  }

  #clearVerdict(): void {
    delete this.#host.dataset.verdict;
    delete this.#host.dataset.solved;
  }

  #dispatchVerdict(json: string | undefined, isSolved: boolean | undefined): void {
    this.#clearVerdict();
    if (json === undefined) return;
    if (isSolved !== undefined) this.#host.dataset.solved = String(isSolved);
    const detail: Report = JSON.parse(json);
    this.#host.dataset.verdict = detail.verdict;
    // A listener may change the element, which must not happen in the middle of drawing it.
    queueMicrotask(() => {
      this.#host.dispatchEvent(
        new CustomEvent("verdict", { detail, bubbles: true, composed: true }),
      );
    });
  }

  /** The playground's address: the one beside this file, unless a bundler has moved the file. */
  #getPlaygroundUrl(): string | null {
    const scriptUrl = new URL(import.meta.url);
    const isInSite =
      /\/element\.js$/.test(scriptUrl.pathname) && !scriptUrl.href.includes("/node_modules/");
    const attributeValue = this.#host.getAttribute("playground");
    if (attributeValue === null) return isInSite ? new URL(".", scriptUrl).href : null;
    const site = new URL(attributeValue, document.baseURI);
    site.hash = "";
    return attributeValue !== "" && /^https?:$/.test(site.protocol) ? site.href : null;
  }

  async #resolve(source: Source): Promise<Code> {
    if ("block" in source || "example" in source || "link" in source) return source;
    const [oldText, newText] = await Promise.all([
      this.#loadText("old", source.old),
      this.#loadText("new", source.new),
    ]);
    return { versions: { old: oldText, new: newText } };
  }

  async #loadText(side: string, version: Version | undefined): Promise<string> {
    if (version === undefined) {
      throw new Error(`It has no ${side} version: give \`${side}\`, \`${side}-src\` or a child.`);
    }
    if ("text" in version) return version.text;
    const text = this.#fetched.get(version.url) ?? (await download(version.url));
    this.#fetched.set(version.url, text);
    return text;
  }
}

async function download(url: string): Promise<string> {
  const response = await fetch(url).catch(() => undefined);
  if (response?.ok) return response.text();
  const reason = response ? `its status is ${response.status}` : "it is out of reach, or forbidden";
  throw createDownloadError(`${url} cannot be fetched: ${reason}.`);
}
