// The directory in which Trunk assembles the site, and the ways to put a file there.

import { createHash } from "node:crypto";
import { readdir, readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { type BuildOptions, build, type Plugin } from "esbuild";
import { styles } from "./styles.ts";

export function staged(name: string): string {
  const directory = process.env.TRUNK_STAGING_DIR;
  if (directory === undefined) throw new Error("Trunk runs this script: use `cargo xtask dist`");
  return join(directory, name);
}

/** web/js/NAME.ts and all that it imports, with each of `constants` as a string. */
export async function bundle(
  name: string,
  constants: Record<string, string>,
  options: BuildOptions = {},
): Promise<Buffer> {
  const texts = Object.entries(constants).map(([key, text]) => [key, JSON.stringify(text)]);
  const { outputFiles } = await build({
    format: "esm",
    ...options,
    plugins: [unusedLanguages, ...(options.plugins ?? [])],
    entryPoints: [`web/js/${name}.ts`],
    define: Object.fromEntries(texts),
    bundle: true,
    target: "es2022",
    minify: true,
    write: false,
  });
  return Buffer.concat(outputFiles.map((file) => file.contents));
}

/** CodeMirror makes C's mode in one module with a dozen others, by calls that esbuild would keep. */
const unusedLanguages: Plugin = {
  name: "unused-languages",
  setup(build): void {
    build.onLoad({ filter: /clike\.js$/ }, async ({ path }) => {
      const text = await readFile(path, "utf8");
      return { contents: text.replace(/(?<=[=:] )(clike|words)\(/g, "/* @__PURE__ */ $&") };
    });
  },
};

/** Writes a file under a name that depends on its contents, and gives its relative address. */
export async function publish(stem: string, extension: string, contents: Buffer): Promise<string> {
  const hash = createHash("sha256").update(contents).digest("hex").slice(0, 16);
  const name = `${stem}-${hash}.${extension}`;
  await writeFile(staged(name), contents);
  return `./${name}`;
}

/**
 * Resolves `specifier` to the staged wasm-bindgen glue `name`, without the default address of its
 * module, which a user's bundler would seek in vain.
 */
export async function createGluePlugin(specifier: string, name: string): Promise<Plugin> {
  const text = await readFile(staged(name), "utf8");
  const contents = text.replace(/new URL\([^)]*import\.meta\.url\)/, "undefined");
  return {
    name: specifier,
    setup(build): void {
      build.onResolve({ filter: new RegExp(`^${specifier}$`) }, () => ({
        path: name,
        namespace: specifier,
      }));
      build.onLoad({ filter: /./, namespace: specifier }, () => ({ contents }));
    },
  };
}

/** Writes NAME.html from a template, with `parts`, its style sheet and the icon in its `{{slots}}`. */
export async function addPage(
  name: "guide" | "grade",
  templatePath: string,
  parts: Record<string, string>,
): Promise<void> {
  const slots: Record<string, string | undefined> = {
    ...parts,
    styles: await publish(name, "css", Buffer.from(await styles(name))),
    icon: (await readdir(staged("."))).find((file) => file.startsWith("icon")),
  };
  const template = await readFile(templatePath, "utf8");
  await writeFile(
    staged(`${name}.html`),
    template.replace(/{{(\w+)}}/g, (_, slot) => slots[slot] ?? ""),
  );
}
