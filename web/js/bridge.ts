// What the Rust page imports from JavaScript: see web/src/browser.

import type { Report } from "../package/report.js";
import type { CheckRequest, ViewRequest } from "./checker.ts";
import { lockDraft } from "./draft-lock.ts";
import { Editor } from "./editor.ts";
import { retainFocus } from "./focus.ts";
import { checker } from "./shared-checker.ts";

/** A pair, with its report and its run on one input, under the default options. */
export interface Opening {
  old: string;
  new: string;
  report: Report;
  input: string;
  replay: unknown;
}

const opening: Opening | null = JSON.parse(OPENING);

function known(request: CheckRequest, hasDefaultOptions: boolean): Opening | null {
  const isOpening = request.old === opening?.old && request.new === opening.new;
  return hasDefaultOptions && isOpening ? opening : null;
}

function check(
  request: CheckRequest,
  hasDefaultOptions: boolean,
  signal: AbortSignal,
  onProgress: (partial: Report) => void,
): Promise<Report> {
  const report = known(request, hasDefaultOptions)?.report;
  return report ? Promise.resolve(report) : checker.check(request, { signal, onProgress });
}

function ask(
  request: ViewRequest,
  hasDefaultOptions: boolean,
  signal: AbortSignal,
): Promise<unknown> {
  const stored = request.ask === "run" ? known(request, hasDefaultOptions) : null;
  const isKnown = stored !== null && request.subject === stored.input;
  return isKnown ? Promise.resolve(stored.replay) : checker.ask(request, signal);
}

// The opening answer needs no engine, but whatever the visitor does next will.
if (opening !== null) {
  for (const type of ["pointerdown", "keydown"]) {
    addEventListener(type, () => checker.prepare(), { once: true, capture: true });
  }
}

Object.assign(globalThis, { lockstepBridge: { Editor, check, ask, lockDraft, retainFocus } });
