// Keeps the keyboard focus nearby when the focused control is removed or disabled. A browser would
// move it to the body, from where a keyboard user has to tab through the whole page again.

/** Marks an element that takes the focus from a control in or beside it. */
const FALLBACK = "[data-focus-fallback]";

/** Observes `root` until `signal` is aborted. */
export function retainFocus(root: Element, signal: AbortSignal): void {
  /** The focused element and its ancestors up to `root`, innermost first. */
  let path: Element[] = [];
  const isLost = (): boolean => path[0]?.isConnected === false || !!path[0]?.matches(":disabled");

  const recordPath = (event: Event): void => {
    const elements = event.composedPath().filter((target) => target instanceof Element);
    path = elements.slice(0, elements.indexOf(root) + 1);
  };
  // Some browsers send `focusout` during a removal, so the test waits for the render to end.
  const clearPath = (): void =>
    queueMicrotask(() => {
      if (!isLost() && !root.matches(":focus-within")) path = [];
    });
  root.addEventListener("focusin", recordPath, { signal });
  root.addEventListener("focusout", clearPath, { signal });

  const observer = new MutationObserver(() => {
    if (!isLost()) return;
    const [lost, ...ancestors] = path.splice(0);
    const { activeElement } = root.getRootNode() as Document | ShadowRoot;
    if (![null, document.body, lost].includes(activeElement as HTMLElement | null)) return;
    const fallback = ancestors
      .filter((ancestor) => ancestor.isConnected)
      .map((ancestor) => (ancestor.matches(FALLBACK) ? ancestor : ancestor.querySelector(FALLBACK)))
      .find((element) => element instanceof HTMLElement);
    fallback?.focus({ preventScroll: true });
  });
  observer.observe(root, { subtree: true, childList: true, attributeFilter: ["disabled"] });
  signal.addEventListener("abort", () => observer.disconnect());
}
