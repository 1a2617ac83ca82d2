// Adds what only teachers load: crates/teaching-wasm, the grading page and the lesson files' script.

import { readFile, rm } from "node:fs/promises";
import type { Plugin } from "esbuild";
import { addPage, bundle, createGluePlugin, publish, staged } from "./stage.ts";

const GLUE = "lockstep-teaching-wasm.js";
const MODULE = "lockstep-teaching-wasm_bg.wasm";

export interface Teaching {
  /** What a bundle that imports teaching-module.ts needs. */
  constants: Record<string, string>;
  plugins: Plugin[];
  /** The address of the bundle of lesson-files.ts. */
  lessonFiles: string;
}

/** `engine` holds the addresses of the worker and of its module. */
export async function addTeaching(engine: Record<string, string>): Promise<Teaching> {
  const constants = {
    ...engine,
    TEACHING_FILE: await publish("teaching", "wasm", await readFile(staged(MODULE))),
  };
  const plugins = [await createGluePlugin("lockstep-teaching-wasm", GLUE)];
  await Promise.all([rm(staged(GLUE)), rm(staged(MODULE))]);
  const addScript = async (name: string): Promise<string> =>
    publish(name, "js", await bundle(name, constants, { plugins }));
  await addPage("grade", "static/grading/grade.html", { script: await addScript("grade-page") });
  return { constants, plugins, lessonFiles: await addScript("lesson-files") };
}
