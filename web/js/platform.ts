// Loads WebAssembly and starts a worker, in a browser or in Node.
//
// Node's modules are requested at run time and never imported, so that a bundler for the
// browser has nothing to resolve.

export interface Thread {
  post(message: unknown): void;
  /** Whether Node waits for it before the process ends. */
  keepAlive(isNeeded: boolean): void;
  /** Ends it. No listener is called afterwards. */
  stop(): void;
}

export interface Listener {
  onMessage(message: unknown): void;
  onError(cause: unknown): void;
}

export async function compile(address: URL): Promise<WebAssembly.Module> {
  const files = getNodeProcess(address)?.getBuiltinModule("node:fs/promises");
  if (files !== undefined)
    return WebAssembly.compile(new Uint8Array(await files.readFile(address)));
  const response = await fetch(address);
  if (!response.ok) throw new Error(`${address} gave the status ${response.status}`);
  // Streaming is quicker and fills the browser's code cache, but needs the exact media type.
  return response.headers.get("Content-Type") === "application/wasm"
    ? WebAssembly.compileStreaming(response)
    : WebAssembly.compile(await response.arrayBuffer());
}

export function spawn(script: URL, listener: Listener): Thread {
  const process = getNodeProcess(script);
  return process ? spawnInNode(process, script, listener) : spawnInBrowser(script, listener);
}

export function countCores(): number {
  const system = globalThis.process?.getBuiltinModule?.("node:os");
  return system?.availableParallelism() ?? (navigator.hardwareConcurrency || 1);
}

/** Node, if this is Node and the address is one of its files. */
function getNodeProcess(address: URL): NodeJS.Process | undefined {
  const { process } = globalThis;
  const isNode = typeof process?.getBuiltinModule === "function";
  return isNode && address.protocol === "file:" ? process : undefined;
}

function spawnInBrowser(script: URL, { onMessage, onError }: Listener): Thread {
  // A worker's script must be of the page's own origin, but may import one from any other.
  const loader = new Blob([`importScripts(${JSON.stringify(script.href)})`], {
    type: "text/javascript",
  });
  const shim = script.origin === self.origin ? undefined : URL.createObjectURL(loader);
  const worker = new Worker(shim ?? script);
  worker.onmessage = (event: MessageEvent): void => onMessage(event.data);
  worker.onerror = (event: ErrorEvent): void => {
    event.preventDefault();
    onError(new Error(event.message ?? `the worker ${script} did not start`));
  };
  return {
    post: (message) => worker.postMessage(message),
    keepAlive: () => undefined,
    stop: (): void => {
      worker.onmessage = null;
      worker.onerror = null;
      worker.terminate();
      if (shim !== undefined) URL.revokeObjectURL(shim);
    },
  };
}

function spawnInNode(process: NodeJS.Process, script: URL, listener: Listener): Thread {
  const { Worker } = process.getBuiltinModule("node:worker_threads");
  // The flags of the main program, such as `--input-type`, are not meant for this script.
  const worker = new Worker(script, { execArgv: [] });
  worker.on("message", listener.onMessage).on("error", listener.onError);
  return {
    post: (message) => worker.postMessage(message),
    keepAlive: (isNeeded) => (isNeeded ? worker.ref() : worker.unref()),
    stop: (): void => {
      worker.off("message", listener.onMessage).off("error", listener.onError);
      worker.on("error", () => undefined).terminate();
    },
  };
}
