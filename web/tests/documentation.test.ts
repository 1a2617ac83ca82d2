// The recipes of docs/embedding.md, each built by its real tool, and the site's own guide.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { cp, mkdir, readFile, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { test } from "node:test";
import { blocksOf } from "../js/build/blocks.ts";
import { assertAccessible } from "./axe.ts";
import { createTemporaryDirectory, embedIn, host, newPage, site } from "./hosts.ts";

const manual = await readFile("docs/embedding.md", "utf8");

/** The code under a heading of the manual. */
function getRecipe(heading: string): string {
  const [, code] =
    manual.match(new RegExp(`^### ${heading}$.*?^\`\`\`\\w+\\n(.*?)^\`\`\``, "ms")) ?? [];
  assert(code, `the manual has no recipe for ${heading}`);
  return code;
}

const BLOCK = `//! assume: n < 100 && n > 0
#define LIMIT 3

int f(int n) {
-  return n < LIMIT;
+  return n <= LIMIT;
}`;
const MARKDOWN = `# Page\n\n\`\`\`lockstep\n${BLOCK}\n\`\`\`\n`;
/** The default theme would fetch its highlighter from the internet. */
const MKDOCS = `site_name: Test\ntheme: { name: mkdocs, highlightjs: false }\n${getRecipe("MkDocs")}`;

const mkdocs = (configuration: string) => ({
  command: "mkdocs build --strict --site-dir built",
  directory: "docs/lockstep",
  files: { "mkdocs.yml": configuration, "docs/index.md": "# Home", "docs/part/page.md": MARKDOWN },
  page: "part/page/",
});

const SITES = {
  mdBook: {
    command: "mdbook build --dest-dir built",
    directory: "src/lockstep",
    files: {
      "book.toml": '[book]\ntitle = "Test"\n',
      "theme/head.hbs": getRecipe("mdBook"),
      "src/SUMMARY.md": "- [Before](before.md)\n- [Page](part/page.md)\n- [After](after.md)\n",
      "src/part/page.md": MARKDOWN,
    },
    page: "part/page.html",
  },
  MkDocs: mkdocs(MKDOCS),
  "MkDocs with SuperFences": mkdocs(MKDOCS + getRecipe("MkDocs with SuperFences")),
  Sphinx: {
    command: "sphinx-build -W . built",
    directory: "_static/lockstep",
    files: {
      "conf.py": getRecipe("Sphinx"),
      "index.rst": "Home\n====\n\n.. toctree::\n\n   part/page\n",
      "part/page.rst": `Page\n====\n\n.. code-block:: lockstep\n\n${BLOCK.replace(/^/gm, "   ")}\n`,
    },
    page: "part/page.html",
  },
};

for (const [tool, { command, directory, files, page: path }] of Object.entries(SITES)) {
  test(`the recipe for ${tool} gives a live comparison`, async (t) => {
    const root = await createTemporaryDirectory(t);
    for (const [name, text] of Object.entries(files)) {
      await mkdir(dirname(join(root, name)), { recursive: true });
      await writeFile(join(root, name), text);
    }
    await cp("dist", join(root, directory), { recursive: true });
    const [program = "", ...args] = command.split(" ");
    const { error, status, stderr } = spawnSync(program, args, { cwd: root, encoding: "utf8" });
    if (error !== undefined && process.env.CI === undefined) return t.skip(`no ${program}`);
    assert.equal(status, 0, error?.message ?? stderr);

    const page = await newPage(t);
    const url = (await host(t, { directory: join(root, "built"), subPath: "/manual/" })) + path;
    await page.goto(url);
    const embed = embedIn(page);
    await embed.waitForVerdict("different");
    assert.equal(await page.locator("lockstep-diff").count(), 1);
    // These keys turn pages in one tool or another.
    for (const key of ["ArrowRight", "ArrowLeft", "p", "n"]) await embed.editor("New").press(key);
    await embed.type("New", "int f(int n) { return n < 3; }");
    await embed.waitForVerdict("equivalent");
    assert.equal(page.url(), url);
  });
}

test("the guide shows what it says, and each solution passes its exercise and survives a reload", async (t) => {
  const blocks = blocksOf(await readFile("static/guide/guide.md", "utf8"));
  const page = await newPage(t);
  await page.goto(`${site.url}guide.html`);
  await embedIn(page).waitForVerdict("equivalent");
  await assertAccessible(page);
  await page.evaluate(
    "for (const details of document.querySelectorAll('details')) details.open = true",
  );
  assert.equal(await page.locator("lockstep-diff").count(), blocks.length);
  for (const [index, block] of blocks.entries()) {
    const { expect = "", mode } = Object.fromEntries(block.settings);
    const embed = embedIn(page, index);
    if (mode === "quiz") await embed.waitForAttribute("data-state", "ready");
    else await embed.waitForVerdict(expect.split(" ")[0] ?? "");
    if (mode === "exercise") {
      await embed.type("New", blocks[index + 1]?.new ?? "");
      await embed.element.getByRole("status").filter({ hasText: "Solved" }).waitFor();
    }
  }
  await page.reload();
  for (const [index, block] of blocks.entries()) {
    if (Object.fromEntries(block.settings).mode !== "exercise") continue;
    await embedIn(page, index).waitForAttribute("data-solved", "true");
  }
});
