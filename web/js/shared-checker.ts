// The one checker of a page. The API and the element are bundled apart, and find it by its engine's
// name, so they share a worker unless they come from two builds.

import { Checker } from "./checker.ts";

const shared = globalThis as unknown as Record<symbol, Checker | undefined>;
const key = Symbol.for(`lockstep ${WORKER_FILE} ${ENGINE_FILE}`);

// Bundlers know this very spelling of an address, and take its file along.
export const addresses = {
  worker: new URL(WORKER_FILE, import.meta.url),
  engine: new URL(ENGINE_FILE, import.meta.url),
};
shared[key] ??= new Checker(addresses);

export const checker = shared[key];
