// dist/element.js: the part of <lockstep-diff> that is fetched on demand.
//
// A cached embed.js may meet a newer element.js, so what is exported here changes only by addition.

import init from "lockstep-web";
import "./bridge.ts";
import { compile } from "./platform.ts";
import { checker } from "./shared-checker.ts";

export { Renderer as Live } from "./embed/renderer.ts";

/** Resolves once all is known to work, so that the fallback stays visible until then. */
export async function start(): Promise<void> {
  const noopObserver = { signal: new AbortController().signal, onProgress: (): void => undefined };
  const [views] = await Promise.all([
    compile(new URL(VIEWS_FILE, import.meta.url)),
    checker.check({ old: "", new: "" }, noopObserver),
  ]);
  await init({ module_or_path: views });
}
