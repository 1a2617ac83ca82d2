// Adds the service worker of offline.ts to a site whose other files are in place.

import { createHash } from "node:crypto";
import { readdir, readFile } from "node:fs/promises";
import { join } from "node:path";
import { build } from "esbuild";

/** The files that keep their names from build to build: the pages and the guide's scripts. */
const ENTRIES = ["index.html", "guide.html", "grade.html", "embed.js", "element.js"];
const NAMED_BY_CONTENT = /-[0-9a-f]{8,}[._]/;

/** It caches the entries and every file that they name, directly or through another. */
export async function addServiceWorker(directory: string): Promise<void> {
  const candidates = (await readdir(directory))
    .filter((name) => NAMED_BY_CONTENT.test(name))
    .sort();
  const read = (name: string): Promise<Buffer> => readFile(join(directory, name));
  const findReferences = (contents: Buffer): string[] =>
    candidates.filter((name) => contents.includes(name));
  const hash = createHash("sha256");
  const entries: Record<string, string[]> = {};
  for (const entry of ENTRIES) {
    const contents = await read(entry);
    hash.update(contents);
    entries[entry] = findReferences(contents);
  }
  const files = new Set(Object.values(entries).flat());
  for (const file of files) {
    for (const name of findReferences(await read(file))) files.add(name);
  }
  const name = hash.digest("hex").slice(0, 16);
  await build({
    entryPoints: ["web/js/offline.ts"],
    outfile: join(directory, "service-worker.js"),
    define: { BUILD: JSON.stringify({ name, files: [...files], entries }) },
    bundle: true,
    target: "es2022",
    minify: true,
  });
}
