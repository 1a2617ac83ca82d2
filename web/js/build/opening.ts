// Checks the example that the playground opens on, so that the first screen need not wait for the
// engine, which is most of the download. One input gives one report, so the worker would say the same.

import { readdir, readFile } from "node:fs/promises";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import type * as engine from "lockstep-wasm";
import type { Report } from "../../package/report.js";
import type { Opening } from "../bridge.ts";
import { blocksOf } from "./blocks.ts";

const GALLERY = "static/examples";

/** `glue` and `wasm` are the paths of the engine that has just been built. */
export async function checkOpening(glue: string, wasm: string): Promise<Opening> {
  const [group = ""] = (await readdir(GALLERY)).sort();
  const [block] = blocksOf(await readFile(join(GALLERY, group), "utf8"));
  if (block === undefined) throw new Error(`${group} holds no example`);
  const { initSync, answer }: typeof engine = await import(pathToFileURL(glue).href);
  initSync({ module: new WebAssembly.Module(new Uint8Array(await readFile(wasm))) });
  const pair = { old: block.old, new: block.new };
  const lastReply = (request: object): unknown => {
    const replies: unknown[] = [];
    answer({ id: 0, ...pair, ...request }, (reply) => replies.push(reply));
    return replies.at(-1);
  };
  const { report } = lastReply({ options: { points: true } }) as { report: Report };
  if (report.stats.stop !== "finished") throw new Error("the opening example was not finished");
  // The visitor's machine has spent no time on it, and a build should not depend on a clock.
  report.stats.millis = 0;
  // The first view runs the witness.
  const input = report.witness?.assignments.join(", ") ?? "";
  const { answer: replay } = lastReply({ ask: "run", subject: input }) as { answer: unknown };
  return { ...pair, report, input, replay };
}
