// The groups and the table of grades. Every text of a user's reaches the page as a text node.

import type { GradedSubmission, SubmissionGroup, Verdict } from "../../package/lockstep.js";

/** The CSV and the comparison have the rest. */
const MAX_CELL_LENGTH = 240;
const VERDICT_STYLES: Record<Verdict, [className: string, sign: string]> = {
  equivalent: ["status-same", "="],
  different: ["status-differs", "≠"],
  unknown: ["status-unknown", "?"],
  error: ["status-error", "!"],
};

type Row = GradedSubmission;
const COLUMNS: [label: string, getSortKey: (row: Row) => string][] = [
  ["Submission", (row) => row.path],
  ["Verdict", (row) => row.verdict],
  ["Group", (row) => String(row.group ?? "none")],
  ["Input", (row) => row.input],
  ["Expected", (row) => row.expected],
  ["Actual", (row) => row.actual],
  ["Details", (row) => row.report.headline],
];
const collator = new Intl.Collator("en", { numeric: true });

export function getElement<T extends HTMLElement>(id: string): T {
  return document.getElementById(id) as T;
}

export function formatCount(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

export class GradeTable {
  readonly #rows = new Map<string, Row>();
  readonly #elements = new WeakMap<Row, HTMLElement>();
  readonly #onOpen: (row: Row) => void;
  readonly #search = getElement<HTMLInputElement>("search");
  readonly #selector = getElement<HTMLSelectElement>("show");
  #sortIndex = 0;
  #isDescending = false;

  constructor(onOpen: (row: Row) => void) {
    this.#onOpen = onOpen;
    const createHeader = ([label]: (typeof COLUMNS)[number], index: number): HTMLElement =>
      createElement(
        "th",
        "",
        createButton(label, () => {
          this.#isDescending = this.#sortIndex === index && !this.#isDescending;
          this.#sortIndex = index;
          this.draw();
        }),
      );
    getElement("columns").append(...COLUMNS.map(createHeader));
    this.#search.oninput = () => this.draw();
    this.#selector.onchange = () => this.draw();
  }

  get rowCount(): number {
    return this.#rows.size;
  }

  countVerdict(verdict: Verdict): number {
    return [...this.#rows.values()].filter((row) => row.verdict === verdict).length;
  }

  /** Adds or replaces a row, without drawing it. */
  setRow(row: Row): void {
    this.#rows.set(row.path, row);
  }

  setGrades(rows: Row[], groups: SubmissionGroup[]): void {
    this.#rows.clear();
    for (const row of rows) this.setRow(row);
    getElement("groups").replaceChildren(
      ...groups.map((group, index) => this.#createGroup(group, index)),
    );
    getElement("group-options").replaceChildren(
      ...groups.map((_, index) => new Option(`Group ${index}`, String(index))),
    );
    getElement("mistakes").hidden = groups.length === 0;
    this.draw();
  }

  draw(): void {
    const [query, selected] = [this.#search.value.toLowerCase(), this.#selector.value];
    const rows = [...this.#rows.values()].filter(
      (row) =>
        ["", row.verdict, String(row.group)].includes(selected) &&
        [row.path, row.report.headline].some((text) => text.toLowerCase().includes(query)),
    );
    const getKey = COLUMNS[this.#sortIndex]?.[1] ?? String;
    const direction = this.#isDescending ? -1 : 1;
    rows.sort(
      (one, other) =>
        direction * collator.compare(getKey(one), getKey(other)) ||
        collator.compare(one.path, other.path),
    );
    // A row that stays is not moved, so that it keeps the focus and a click in progress.
    const [body, elements] = [getElement("rows"), rows.map((row) => this.#getRowElement(row))];
    const retained = new Set<Element>(elements);
    for (const child of [...body.children]) if (!retained.has(child)) child.remove();
    let next = body.firstElementChild;
    for (const element of elements) {
      if (element === next) next = next.nextElementSibling;
      else body.insertBefore(element, next);
    }
    for (const [index, header] of [...getElement("columns").children].entries()) {
      const order = this.#isDescending ? "descending" : "ascending";
      header.setAttribute("aria-sort", index === this.#sortIndex ? order : "none");
    }
    getElement("shown").textContent = `${rows.length} of ${this.#rows.size} shown`;
  }

  #getRowElement(row: Row): HTMLElement {
    const known = this.#elements.get(row);
    if (known !== undefined) return known;
    const [className, sign] = VERDICT_STYLES[row.verdict];
    const icon = Object.assign(createElement("span", "sign", sign), { ariaHidden: "true" });
    // The cells of the witness say all that its headline would.
    const details = row.verdict === "different" ? "" : row.report.headline;
    const cells = [
      this.#createOpenButton(row),
      createElement("span", `badge ${className}`, icon, row.verdict),
      String(row.group ?? ""),
      ...[row.input, row.expected, row.actual].map(createStreamText),
      createElement("span", "aside", ...formatSentence(details)),
    ];
    const element = createElement("tr", "", ...cells.map((cell) => createElement("td", "", cell)));
    this.#elements.set(row, element);
    return element;
  }

  #createGroup(group: SubmissionGroup, index: number): HTMLElement {
    const representative = this.#rows.get(group.paths[0] ?? "") as Row;
    const showMembers = createButton(formatCount(group.paths.length, "submission"), () => {
      this.#selector.value = String(index);
      this.draw();
      this.#selector.focus();
    });
    const title = createElement("h3", "", `Group ${index}: `, showMembers);
    const { input, expected, actual } = representative;
    const terms = Object.entries({ Input: input, Expected: expected, Actual: actual }).flatMap(
      ([term, text]) => [
        createElement("dt", "aside", term),
        createElement("dd", "", createStreamText(text)),
      ],
    );
    const label = group.whitespace_only
      ? [createElement("p", "badge status-caveat", "Only white space differs")]
      : [];
    const example = createElement(
      "p",
      "aside",
      "For example ",
      this.#createOpenButton(representative),
    );
    return createElement("li", "", title, ...label, createElement("dl", "", ...terms), example);
  }

  #createOpenButton(row: Row): HTMLElement {
    return Object.assign(
      createButton(row.path, () => this.#onOpen(row)),
      { title: "Open the comparison in a new tab" },
    );
  }
}

function createElement(
  tag: string,
  className: string,
  ...children: (Node | string)[]
): HTMLElement {
  const element = Object.assign(document.createElement(tag), { className });
  element.append(...children);
  return element;
}

function createButton(label: string, onclick: () => void): HTMLElement {
  return Object.assign(createElement("button", "link", label), { onclick });
}

/** Two outputs may differ only in white space, so each line break gets a sign. */
function createStreamText(text: string): HTMLElement {
  const shown = text.length > MAX_CELL_LENGTH ? `${text.slice(0, MAX_CELL_LENGTH)}…` : text;
  const parts = shown
    .split(/(\n)/)
    .map((part) => (part === "\n" ? createElement("span", "newline", part) : part));
  return createElement("pre", "", ...parts);
}

/** A headline has its code between backticks. */
function formatSentence(text: string): (Node | string)[] {
  return text
    .split(/`([^`]*)`/)
    .map((part, index) => (index % 2 ? createElement("code", "", part) : part));
}
