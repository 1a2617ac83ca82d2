// A reader's edits in `localStorage`, for an exercise or an element with a `remember` attribute.
// Storage may be blocked or full, and the element works without it.

export interface Edits {
  /** The author's code that they were made to. */
  original: string;
  old: string;
  new: string;
}

const FORMAT = 1;
const PREFIX = "lockstep-diff.";

export function loadEdits(key: string): Edits | undefined {
  try {
    const stored = JSON.parse(localStorage.getItem(PREFIX + key) ?? "{}");
    const isComplete = [stored.original, stored.old, stored.new].every(
      (field) => typeof field === "string",
    );
    return stored.format === FORMAT && isComplete ? stored : undefined;
  } catch {
    return undefined;
  }
}

/** Returns whether storage now holds `edits`. */
export function saveEdits(key: string, edits: Edits | undefined): boolean {
  try {
    if (edits === undefined) localStorage.removeItem(PREFIX + key);
    else localStorage.setItem(PREFIX + key, JSON.stringify({ format: FORMAT, ...edits }));
    return true;
  } catch (error) {
    console.warn("Lockstep cannot remember these edits:", error);
    return false;
  }
}
