// Marks the lines of one version that the other does not have: by a tint, and by a sign in the gutter.
// Where a line is only partly changed, that part has a deeper tint.

import { Chunk } from "@codemirror/merge";
import {
  type Extension,
  type Range,
  RangeSet,
  StateEffect,
  StateField,
  type Text,
} from "@codemirror/state";
import { Decoration, type DecorationSet, EditorView, GutterMarker, gutter } from "@codemirror/view";

export type Side = "old" | "new";

interface Marks {
  tints: DecorationSet;
  signs: RangeSet<GutterMarker>;
}

/** Past these the diff is coarser, so that a large paste does not hold up the page. */
const DIFF_LIMITS = { scanLimit: 500, timeout: 20 };

const replaceMarks = StateEffect.define<Marks>();

const marks = StateField.define<Marks>({
  create: () => ({ tints: Decoration.none, signs: RangeSet.empty }),
  update: ({ tints, signs }, { effects, changes }) =>
    effects.find((effect) => effect.is(replaceMarks))?.value ?? {
      tints: tints.map(changes),
      signs: signs.map(changes),
    },
});

export const changedLines: Extension = [
  marks,
  EditorView.decorations.from(marks, ({ tints }) => tints),
  gutter({ class: "cm-signs", markers: (view) => view.state.field(marks).signs }),
];

/** The effect that marks `own`, which is the text of `side`, against `other`. */
export function showChanges(side: Side, own: Text, other: Text): StateEffect<Marks> {
  const isOld = side === "old";
  const chunks = Chunk.build(isOld ? own : other, isOld ? other : own, DIFF_LIMITS);
  const starts = chunks.flatMap((chunk) =>
    isOld ? lineStarts(own, chunk.fromA, chunk.toA) : lineStarts(own, chunk.fromB, chunk.toB),
  );
  const tint = Decoration.line({ class: "cm-changed" });
  const sign = new Sign(isOld ? "−" : "+");
  const parts = chunks.flatMap((chunk) => changedParts(isOld, chunk));
  return replaceMarks.of({
    tints: Decoration.set([...starts.map((start) => tint.range(start)), ...parts], true),
    signs: RangeSet.of(starts.map((start) => sign.range(start))),
  });
}

/** None if most of the chunk has changed, since the scraps that are left would only distract. */
function changedParts(isOld: boolean, chunk: Chunk): Range<Decoration>[] {
  const unchangedLength = chunk.changes.reduce(
    (sum, change) => sum - (change.toA - change.fromA),
    chunk.toA - chunk.fromA,
  );
  if (2 * unchangedLength < Math.max(chunk.toA - chunk.fromA, chunk.toB - chunk.fromB)) return [];
  const deeper = Decoration.mark({ class: "cm-changed-part" });
  const start = isOld ? chunk.fromA : chunk.fromB;
  return chunk.changes
    .map((change) =>
      isOld ? { from: change.fromA, to: change.toA } : { from: change.fromB, to: change.toB },
    )
    .filter(({ from, to }) => from < to)
    .map(({ from, to }) => deeper.range(start + from, start + to));
}

/** A chunk that holds the last line ends one past the end of the text. */
function lineStarts(doc: Text, from: number, to: number): number[] {
  const starts: number[] = [];
  for (let at = from; at < Math.min(to, doc.length); at = doc.lineAt(at).to + 1) starts.push(at);
  return starts;
}

class Sign extends GutterMarker {
  override elementClass = "cm-changed";
  readonly #text: string;

  constructor(text: string) {
    super();
    this.#text = text;
  }

  override eq(other: Sign): boolean {
    return this.#text === other.#text;
  }

  override toDOM(): Node {
    return document.createTextNode(this.#text);
  }
}
