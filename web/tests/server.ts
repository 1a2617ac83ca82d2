// A static host on loopback. Each one has a port, and so an origin, of its own.

import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { extname, join } from "node:path";

const MEDIA_TYPES: Record<string, string> = {
  ".css": "text/css",
  ".html": "text/html; charset=utf-8",
  ".js": "text/javascript",
  ".svg": "image/svg+xml",
  ".wasm": "application/wasm",
};

export interface Contents {
  directory?: string;
  /** Files by name, which hide those of the directory. They may change while they are served. */
  files?: Map<string, Buffer | string>;
  /** Where they all lie, with a slash at each end. */
  subPath?: string;
  headers?: Record<string, string>;
}

export interface Server {
  /** The address of the sub-path. */
  url: string;
  close: () => void;
}

export async function serve(contents: Contents): Promise<Server> {
  const { directory, files, subPath = "/", headers } = contents;
  const server = createServer(async (request, response) => {
    const { pathname } = new URL(request.url ?? "", "http://127.0.0.1");
    const path = pathname.endsWith("/") ? `${pathname}index.html` : pathname;
    const name = path.startsWith(subPath) ? path.slice(subPath.length) : "";
    const body =
      files?.get(name) ?? (directory && (await readFile(join(directory, name)).catch(() => "")));
    const type = MEDIA_TYPES[extname(name)] ?? "text/plain";
    response.writeHead(body ? 200 : 404, { ...headers, "Content-Type": type }).end(body);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}${subPath}`,
    close: (): void => server.close().closeAllConnections(),
  };
}
