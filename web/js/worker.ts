// Runs crates/wasm in a worker of a browser or of Node. The first message is the module, already
// compiled, so that a worker can be replaced in a few milliseconds. Each later one is a request.
//
// A trap is left uncaught, which tells the worker's owner.

import { answer, initSync } from "lockstep-wasm";

interface Port {
  postMessage(message: unknown): void;
  onmessage: ((event: MessageEvent) => void) | null;
}

const parent = globalThis.process?.getBuiltinModule("node:worker_threads").parentPort;
const port = (parent ?? self) as unknown as Port;

port.onmessage = ({ data: module }: MessageEvent<WebAssembly.Module>): void => {
  initSync({ module });
  port.onmessage = ({ data }): void => answer(data, (reply) => port.postMessage(reply));
  port.postMessage({ kind: "ready" });
};
