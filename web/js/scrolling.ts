// Where an editor is scrolled when a pair is loaded or pasted. The page itself is never scrolled.

import type { Text } from "@codemirror/state";
import { EditorView } from "@codemirror/view";

/** The lines that stay visible above a change that is scrolled to. */
const CONTEXT_LINES = 4;
/** A change counts as visible if this many lines from it fit, including the heading's. */
const MIN_VISIBLE_LINES = 4;

/** Keeps the cursor clear of the pane's heading and of the verdict, which are both sticky. */
export const stickyMargins = EditorView.scrollMargins.of((view) => {
  const heading = view.dom.closest(".pane")?.querySelector("h3");
  const verdict = view.dom.closest(".workbench")?.querySelector<HTMLElement>(".verdict");
  const headingHeight = (heading?.offsetHeight ?? 0) + view.defaultLineHeight;
  return { top: Math.max(headingHeight, verdict?.offsetHeight ?? 0) };
});

/** Scrolls to the top, unless a change with this many lines above it would not be visible there. */
export function showFirstChange(view: EditorView, above: number): void {
  view.requestMeasure({
    read: () => ({
      isScrolled: view.scrollDOM.scrollLeft !== 0,
      target: findScrollTarget(view, above),
    }),
    write: ({ isScrolled, target }) => {
      if (isScrolled) view.scrollDOM.scrollTo(0, 0);
      applyScrollTarget(target);
    },
  });
}

/**
 * Scrolls to the first cause once its band is drawn (see web/src/components/edits.rs), provided that
 * the code is still where `showFirstChange(view, above)` left it. Disconnect the result to cancel.
 */
export function showCauseWhenDrawn(view: EditorView, above: number): MutationObserver {
  const sheet = view.dom.closest(".sheet");
  const observer = new MutationObserver(() => {
    const band = sheet?.querySelector<HTMLElement>(".edit.cause");
    if (!band) return;
    observer.disconnect();
    const linesAboveCause = Number(band.style.getPropertyValue("--line")) - 1;
    view.requestMeasure({
      read: () => {
        const initial = findScrollTarget(view, above);
        return initial?.isReached
          ? findScrollTarget(view, linesAboveCause, initial.top)
          : undefined;
      },
      write: applyScrollTarget,
    });
  });
  if (sheet) observer.observe(sheet, { childList: true });
  return observer;
}

/** The element that scrolls the code, the `scrollTop` that it should have, and whether it has it. */
interface ScrollTarget {
  element: Element;
  top: number;
  isReached: boolean;
}

function applyScrollTarget(target: ScrollTarget | undefined): void {
  if (target && !target.isReached) target.element.scrollTo(0, target.top);
}

/**
 * The target that shows the line with `above` lines above it, which is `preferredTop` if the line is
 * visible from there. See static/styles/code.css for which element scrolls.
 */
function findScrollTarget(
  view: EditorView,
  above: number,
  preferredTop = 0,
): ScrollTarget | undefined {
  const candidates = [view.dom.closest(".pane"), view.dom.closest(".editors")];
  const element = candidates.find(
    (candidate) => candidate && getComputedStyle(candidate).overflowY === "auto",
  );
  if (!element) return undefined;
  const lineHeight = view.defaultLineHeight;
  const maxHeight = Number.parseFloat(getComputedStyle(element).maxHeight);
  // The bottom of the window may cut the port short. One that lies below the window is taken whole.
  const heightInWindow = innerHeight - element.getBoundingClientRect().top;
  const visibleHeight = heightInWindow > 0 ? Math.min(maxHeight, heightInWindow) : maxHeight;
  const isVisible = (above + MIN_VISIBLE_LINES) * lineHeight <= preferredTop + visibleHeight;
  const top = isVisible ? preferredTop : Math.max(above - CONTEXT_LINES, 0) * lineHeight;
  // `scrollTop` is rounded to device pixels.
  return { element, top, isReached: Math.abs(top - element.scrollTop) < 1 };
}

/** How many lines stand above the first change, which is none if nothing has changed. */
export function linesAboveChange(own: Text, other: Text): number {
  const theirs = other.iterLines();
  let count = 0;
  for (const line of own.iterLines()) {
    if (theirs.next().done || theirs.value !== line) return count;
    count += 1;
  }
  return count === other.lines ? 0 : count - 1;
}
