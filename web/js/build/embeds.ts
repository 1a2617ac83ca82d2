// Adds the element and the frame. Authors write these names, so they carry no hash.

import { copyFile, readdir, writeFile } from "node:fs/promises";
import type { Plugin } from "esbuild";
import { bundle, createGluePlugin, staged } from "./stage.ts";
import { styles } from "./styles.ts";

/** `engine` holds the addresses of the worker and of its module. */
export async function addEmbeds(engine: Record<string, string>): Promise<void> {
  const names = await readdir(staged("."));
  const glue = names.find((name) => /^lockstep-web.*\.js$/.test(name));
  if (glue === undefined) throw new Error("Trunk has not staged the page's module");
  const views = {
    VIEWS_FILE: `./${glue.replace(/\.js$/, "_bg.wasm")}`,
    STYLES: await shadowStyles(),
  };
  const files = {
    "element.js": await bundle(
      "element",
      { ...engine, ...views, OPENING: "null" },
      { plugins: [await createGluePlugin("lockstep-web", glue)] },
    ),
    "embed.js": await bundle("embed", {}, { format: "iife", plugins: [lazyElement] }),
    "frame.js": await bundle("frame", {}),
  };
  for (const [name, contents] of Object.entries(files)) await writeFile(staged(name), contents);
  await copyFile("static/embed/frame.html", staged("frame.html"));
}

/** `rem` looks past the shadow root to the host's font size, which mdBook for one sets to 10px. */
async function shadowStyles(): Promise<string> {
  const text = await styles("element");
  return text.replace(/(\d*\.?\d+)rem\b/g, (_, size) => `${Number(size) * 16}px`);
}

const lazyElement: Plugin = {
  name: "lazy-element",
  setup(build): void {
    build.onResolve({ filter: /\/element\.ts$/ }, () => ({
      path: "./element.js",
      external: true,
    }));
  },
};
