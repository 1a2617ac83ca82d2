// Fetches element.js and all that it needs, once for a whole page.

import { createDownloadError } from "./download-error.ts";

type Runtime = typeof import("../element.ts");

/** A classic script from another origin has no base for `import()`, but knows its own address. */
const scriptUrl = (globalThis.document?.currentScript as HTMLScriptElement | null | undefined)?.src;

let loading: Promise<Runtime> | undefined;

/** Rejects with an error for the reader. A later call tries again. */
export function loadRuntime(): Promise<Runtime> {
  // A cached element.js may name files that an upgrade of its site has removed. The query gets past
  // the cache, and past the browser's memory of an import that failed.
  const relative = `./element.js?${Date.now()}`;
  const uncachedUrl = scriptUrl ? new URL(relative, scriptUrl).href : relative;
  loading ??= startRuntime(import("../element.ts"))
    .catch((first) =>
      startRuntime(import(/* @vite-ignore */ uncachedUrl)).catch(() => Promise.reject(first)),
    )
    .catch((error) => {
      loading = undefined;
      console.error("Lockstep did not load:", error);
      throw createDownloadError(describeLoadError(error));
    });
  return loading;
}

async function startRuntime(module: Promise<Runtime>): Promise<Runtime> {
  const runtime = await module;
  await runtime.start();
  return runtime;
}

function describeLoadError(error: Error): string {
  if (location.protocol === "file:") {
    return "Browsers do not load Lockstep into a page that is opened as a file. Serve its directory over HTTP, as `python3 -m http.server` does.";
  }
  if (typeof WebAssembly === "undefined") return "This browser has WebAssembly turned off.";
  if (!navigator.onLine) return "Lockstep could not be fetched, as the browser is offline.";
  const { message } = error.cause instanceof Error ? error.cause : error;
  return `Lockstep did not load. Its files may be missing, or blocked by CORS or by this page's Content-Security-Policy. The browser says: ${message}`;
}
