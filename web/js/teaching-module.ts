// Loads crates/teaching-wasm, the first time that it is needed.

import init, * as exports from "lockstep-teaching-wasm";
import { compile } from "./platform.ts";

export type TeachingModule = typeof exports;

let loading: Promise<unknown> | undefined;

/** A download that fails is tried again by the next call. */
export async function loadTeachingModule(): Promise<TeachingModule> {
  loading ??= compile(new URL(TEACHING_FILE, import.meta.url)).then((module) =>
    init({ module_or_path: module }),
  );
  try {
    await loading;
  } catch (cause) {
    loading = undefined;
    throw new Error("A part of Lockstep could not be loaded. Try again, or reload the page.", {
      cause,
    });
  }
  return exports;
}
