// The browser's part of `cargo xtask bench`: runs a file of requests on the built site's engine in
// Chromium, and prints what crates/bench/src/browser.rs reads.

import { readFile } from "node:fs/promises";
import { brotliCompressSync } from "node:zlib";
import type * as api from "../package/lockstep.js";
import { openSite, readSite } from "./site.ts";

/** As for the command, the quickest run counts. */
const RUNS = 3;

type Request = { old: string; new: string; options: api.CheckOptions };

const requests: Request[] = JSON.parse(await readFile(process.argv[2] ?? "", "utf8"));
const site = await openSite();
try {
  const page = await site.browser.newPage();
  await page.goto(`${site.url}guide.html`);
  const stats: api.Report["stats"][] = [];
  for (let run = 0; run < RUNS; run++) {
    for (const [index, request] of requests.entries()) {
      const latest = await page.evaluate(
        async ({ address, request }) => {
          const { check }: typeof api = await import(address);
          return (await check(request.old, request.new, request.options)).stats;
        },
        { address: `${site.url}lockstep.js`, request },
      );
      if (latest.millis < (stats[index]?.millis ?? Number.POSITIVE_INFINITY)) stats[index] = latest;
    }
  }
  const engine = [...(await readSite("dist"))].find(([name]) => /^engine-.*\.wasm$/.test(name));
  if (engine === undefined) throw new Error("dist/ holds no engine");
  console.log(JSON.stringify({ kilobytes: brotliCompressSync(engine[1]).length / 1000, stats }));
} finally {
  await site.close();
}
