// A CodeMirror editor for one version of the C code. Its look is in static/styles/editor.css.
//
// Tab is left unbound, so that the keyboard can always leave the editor.
//
// Each dispatch makes the browser lay the page out there and then, so none is made in vain.

import {
  defaultKeymap,
  history,
  historyField,
  historyKeymap,
  isolateHistory,
} from "@codemirror/commands";
import {
  bracketMatching,
  indentOnInput,
  StreamLanguage,
  syntaxHighlighting,
} from "@codemirror/language";
import { c } from "@codemirror/legacy-modes/mode/clike";
import { diagnosticCount, setDiagnostics } from "@codemirror/lint";
import {
  Compartment,
  EditorState,
  type Extension,
  type Text,
  type Transaction,
} from "@codemirror/state";
import { EditorView, highlightSpecialChars, keymap, lineNumbers } from "@codemirror/view";
import { classHighlighter } from "@lezer/highlight";
import { changedLines, type Side, showChanges } from "./changes.ts";
import {
  linesAboveChange,
  showCauseWhenDrawn,
  showFirstChange,
  stickyMargins,
} from "./scrolling.ts";

/** `lockstep_report::Diagnostic`. */
interface Diagnostic {
  severity: "error" | "warning";
  line: number;
  column: number;
  end_line: number;
  end_column: number;
  message: string;
}

/** What the two editors of one comparison share. */
interface EditorGroup {
  editors: Partial<Record<Side, Editor>>;
  /** Each text that was loaded, with its undo history, by `BufferId`. */
  buffers: Map<number, { doc: Text; history: unknown }>;
}

const groups = new WeakMap<Element, EditorGroup>();
const locking = new Compartment();

const extensions = [
  lineNumbers(),
  changedLines,
  stickyMargins,
  history(),
  locking.of([]),
  StreamLanguage.define(c),
  syntaxHighlighting(classHighlighter),
  highlightSpecialChars(),
  indentOnInput(),
  bracketMatching(),
  keymap.of([...defaultKeymap, ...historyKeymap]),
];

export class Editor {
  readonly #view: EditorView;
  readonly #side: Side;
  readonly #extensions: Extension;
  readonly #group: EditorGroup;
  #bufferId = 0;
  /** The text of the latest paste over the whole version, which CodeMirror must not scroll to its end. */
  #pasted: EditorState | undefined;
  /** The texts whose differences are marked. */
  #compared: { own: Text; other: string } | undefined;
  /** Waits for the cause in a text that was loaded or pasted, until the user edits or moves the cursor. */
  #causeObserver: MutationObserver | undefined;

  constructor(parent: Element, side: Side, onEdit: (text: string) => void) {
    this.#side = side;
    this.#view = new EditorView({ parent });
    const container = parent.closest(".editors") ?? parent;
    this.#group = groups.get(container) ?? { editors: {}, buffers: new Map() };
    this.#group.editors[side] = this;
    groups.set(container, this.#group);
    this.#extensions = [
      extensions,
      EditorView.contentAttributes.of({
        "aria-label": side === "old" ? "Old version" : "New version",
        // Without it, a checker of accessibility sees code that scrolls and cannot be focused.
        tabindex: "0",
      }),
      EditorView.updateListener.of((update) => {
        if (update.docChanged || update.selectionSet) {
          for (const editor of Object.values(this.#group.editors)) {
            editor.#causeObserver?.disconnect();
          }
        }
        if (!update.docChanged) return;
        this.#saveBuffer();
        if (update.transactions.some(isReplacement)) this.#showPastedChange();
        onEdit(update.state.doc.toString());
      }),
      EditorView.scrollHandler.of(
        ({ state }) =>
          state.doc === this.#pasted?.doc && state.selection.eq(this.#pasted.selection),
      ),
    ];
  }

  /**
   * Shows `text` at its first change, unlocked and with no diagnostics. The buffer `bufferId` keeps its
   * undo history, and if it held another text, the change from that can be undone too.
   */
  load(bufferId: number, text: string, other: string): void {
    const initial = EditorState.create({ doc: text });
    const above = linesAboveChange(initial.doc, initial.toText(other));
    const buffer = this.#group.buffers.get(bufferId);
    const savedHistory = buffer ? historyField.init(() => buffer.history) : [];
    const previous = EditorState.create({
      doc: buffer?.doc ?? initial.doc,
      extensions: [this.#extensions, savedHistory],
    });
    const { state } = previous.update({
      changes: previous.doc.eq(initial.doc)
        ? []
        : { from: 0, to: previous.doc.length, insert: initial.doc },
      selection: { anchor: initial.doc.line(above + 1).from },
      annotations: isolateHistory.of("full"),
    });
    this.#bufferId = bufferId;
    this.#pasted = undefined;
    this.#view.setState(this.#comparison(state, other).state);
    this.#saveBuffer();
    this.#showChange(above);
  }

  /** Scrolls to the first change, which has `above` lines above it, and later to the cause. */
  #showChange(above: number): void {
    showFirstChange(this.#view, above);
    this.#causeObserver?.disconnect();
    this.#causeObserver = showCauseWhenDrawn(this.#view, above);
  }

  #saveBuffer(): void {
    const { state } = this.#view;
    this.#group.buffers.set(this.#bufferId, { doc: state.doc, history: state.field(historyField) });
  }

  #showPastedChange(): void {
    const { old: oldEditor, new: newEditor } = this.#group.editors;
    if (oldEditor === undefined || newEditor === undefined) return;
    this.#pasted = this.#view.state;
    const above = linesAboveChange(oldEditor.#view.state.doc, newEditor.#view.state.doc);
    for (const editor of [oldEditor, newEditor]) editor.#showChange(above);
  }

  compareWith(other: string): void {
    const { state } = this.#view;
    if (this.#compared?.own === state.doc && this.#compared.other === other) return;
    this.#view.dispatch(this.#comparison(state, other));
  }

  #comparison(state: EditorState, other: string): Transaction {
    this.#compared = { own: state.doc, other };
    return state.update({ effects: showChanges(this.#side, state.doc, state.toText(other)) });
  }

  /** A locked editor can still be read, selected and copied by keyboard. */
  lock(isLocked: boolean): void {
    if (isLocked === this.#view.state.readOnly) return;
    this.#view.dispatch({ effects: locking.reconfigure(EditorState.readOnly.of(isLocked)) });
  }

  mark(diagnostics: Diagnostic[]): void {
    const { state } = this.#view;
    if (diagnostics.length === 0 && diagnosticCount(state) === 0) return;
    const marks = diagnostics.map(({ severity, message, ...range }) => {
      const from = offsetOf(state.doc, range.line, range.column);
      const to = Math.max(from, offsetOf(state.doc, range.end_line, range.end_column));
      return { from, to, severity, message };
    });
    this.#view.dispatch(setDiagnostics(state, marks));
  }

  jump(line: number, column: number): void {
    const anchor = offsetOf(this.#view.state.doc, line, column);
    const effects = EditorView.scrollIntoView(anchor, {
      yMargin: 2 * this.#view.defaultLineHeight,
    });
    this.#pasted = undefined;
    this.#view.dispatch({ selection: { anchor }, effects });
    this.#view.focus();
  }

  destroy(): void {
    this.#causeObserver?.disconnect();
    this.#view.destroy();
  }
}

/** Whether the user's input replaced the whole text, or filled an empty editor, with several lines. */
function isReplacement(transaction: Transaction): boolean {
  const { startState, newDoc } = transaction;
  const { from, to } = startState.selection.main;
  return (
    transaction.isUserEvent("input") && to - from === startState.doc.length && newDoc.lines > 2
  );
}

/** The one function where a report's characters, counted from 1, become CodeMirror's UTF-16 units. */
function offsetOf(doc: Text, line: number, column: number): number {
  if (line > doc.lines) return doc.length;
  const { from, text } = doc.line(Math.max(line, 1));
  const before = Array.from(text).slice(0, Math.max(column - 1, 0));
  return from + before.join("").length;
}
