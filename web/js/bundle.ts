// Trunk's last step: bundles the TypeScript into the staged site.
//
// Trunk puts no content hash in the name of a worker or of a hook's output. Here each file is
// named by its content and holds the names of those that it loads (page, then bridge, then worker),
// so no cache can pair files from two builds.

import { readFile, rm, writeFile } from "node:fs/promises";
import { addEmbeds } from "./build/embeds.ts";
import { addGuide } from "./build/guide.ts";
import { checkOpening } from "./build/opening.ts";
import { bundle, publish, staged } from "./build/stage.ts";
import { styles } from "./build/styles.ts";
import { addTeaching } from "./build/teaching.ts";
import { addServiceWorker } from "./offline-build.ts";

const glue = staged("lockstep-wasm.js");
const wasm = staged("lockstep-wasm_bg.wasm");
// A classic script, since only that can be imported by a worker of another origin everywhere.
const worker = await bundle(
  "worker",
  { "import.meta.url": "" },
  { format: "iife", alias: { "lockstep-wasm": glue } },
);
const engine = {
  ENGINE_FILE: await publish("engine", "wasm", await readFile(wasm)),
  WORKER_FILE: await publish("worker", "js", worker),
};
const OPENING = JSON.stringify(await checkOpening(glue, wasm));
const { constants, plugins, lessonFiles } = await addTeaching(engine);
const named = {
  "bridge.js": await publish(
    "bridge",
    "js",
    await bundle("page", { ...engine, OPENING, LESSON_FILES_FILE: lessonFiles }),
  ),
  "styles.css": await publish("styles", "css", Buffer.from(await styles("playground"))),
};
await Promise.all([rm(glue), rm(wasm)]);

let page = await readFile(staged("index.html"), "utf8");
for (const [name, address] of Object.entries(named)) {
  if (!page.includes(`"${name}"`)) throw new Error(`index.html does not load ${name}`);
  page = page.replace(`"${name}"`, `"${address}"`);
}
await writeFile(staged("index.html"), page);

// Authors write this name, so it carries no hash.
await writeFile(staged("lockstep.js"), await bundle("lockstep", constants, { plugins }));
await addEmbeds(engine);
await addGuide();
await addServiceWorker(staged("."));
