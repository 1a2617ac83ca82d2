import type { Report } from "./report.js";

/** `<lockstep-diff>`, which importing this module defines. Its attributes control it. */
export interface LockstepDiffElement extends HTMLElement {
  readonly dataset: DOMStringMap & {
    readonly state?: "waiting" | "loading" | "ready" | "failed";
    /** Absent while a check runs. */
    readonly verdict?: Report["verdict"];
    /** In an exercise, whether the answer passes. An `equivalent` verdict alone does not. */
    readonly solved?: "true" | "false";
  };
}

declare global {
  interface HTMLElementTagNameMap {
    "lockstep-diff": LockstepDiffElement;
  }

  interface GlobalEventHandlersEventMap {
    /** A `<lockstep-diff>` has finished a check, and shows this report. The event bubbles. */
    verdict: CustomEvent<Report>;
  }
}
