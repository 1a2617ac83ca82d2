// What `cargo xtask package` writes, installed as a user would.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readdir, writeFile } from "node:fs/promises";
import { join, resolve } from "node:path";
import { type TestContext, test } from "node:test";
import { build, createServer } from "vite";
import { createTemporaryDirectory, embedIn, host, newPage, pageOf } from "./hosts.ts";
import { below } from "./pairs.ts";

async function findPackage(extension: string): Promise<string> {
  const name = (await readdir("target/packages")).find((file) => file.endsWith(extension));
  assert(name, "run `cargo xtask package` first");
  return resolve("target/packages", name);
}

function run(directory: string, program: string, ...args: string[]): string {
  const shell = process.platform === "win32" && program === "npm";
  return execFileSync(program, args, { cwd: directory, encoding: "utf8", shell });
}

/** A new project with the tarball as its only dependency. */
async function createProject(t: TestContext, files: Record<string, string>): Promise<string> {
  const directory = await createTemporaryDirectory(t);
  const tarball = await findPackage(".tgz");
  run(directory, "npm", "install", "--prefix", ".", "--offline", "--no-audit", tarball);
  for (const [name, text] of Object.entries(files)) await writeFile(join(directory, name), text);
  return directory;
}

const CALL = `import { check } from "lockstep-diff";
  import "lockstep-diff/embed";
  const report = await check("${below(1)}", "${below(2)}", { ints: "wrap" });`;

test("the tarball runs in Node, which then exits, and its types hold", async (t) => {
  const directory = await createProject(t, {
    "main.mjs": `${CALL} console.log(report.verdict, report.witness.inputs.n);`,
    "typed.mts": `${CALL}
      const verdict: "equivalent" | "different" | "unknown" | "error" = report.verdict;
      document.querySelector("lockstep-diff")?.addEventListener("verdict", (event) => event.detail.regions.complete);
      // @ts-expect-error
      check("", "", { engine: "quick" });`,
  });
  assert.equal(run(directory, process.execPath, "main.mjs"), "different 1\n");
  const tsc = resolve("node_modules/typescript/bin/tsc");
  run(
    directory,
    process.execPath,
    tsc,
    "--noEmit",
    "--strict",
    "--module",
    "nodenext",
    "typed.mts",
  );
});

test("the tarball works under Vite, built and in development", async (t) => {
  const root = await createProject(t, {
    "index.html": `<!doctype html><script type="module" src="/main.js"></script>
      <lockstep-diff old="${below(1)}" new="${below(1)}"></lockstep-diff>`,
    "main.js": `${CALL} document.title = report.verdict;`,
  });
  await build({ root, base: "./", logLevel: "error" });
  const development = await createServer({
    root,
    logLevel: "error",
    server: { host: "127.0.0.1" },
  });
  t.after(() => development.close());
  const { resolvedUrls } = await development.listen();
  const built = await host(t, { directory: join(root, "dist"), subPath: "/app/" });
  for (const url of [built, resolvedUrls?.local[0] ?? ""]) {
    const page = await newPage(t);
    await page.goto(url);
    await embedIn(page).waitForVerdict("equivalent");
    await page.waitForFunction("document.title === 'different'");
    assert.equal(await page.getByRole("link", { name: "Open in playground" }).count(), 0);
  }
});

test("the archive is one directory that serves embeds by itself", async (t) => {
  const directory = await createTemporaryDirectory(t);
  run(directory, "tar", "-xzf", await findPackage(".tar.gz"));
  const [name, ...others] = await readdir(directory);
  assert.deepEqual(others, []);
  const body = `<script type="module" src="${name}/embed.js"></script>
    <lockstep-diff example="tickets"></lockstep-diff>`;
  const page = await newPage(t);
  await page.goto(await host(t, { ...pageOf(body), directory }));
  await embedIn(page).waitForVerdict("different");
});

test("the tarball's engines admit only versions of Node that have getBuiltinModule", async (t) => {
  const directory = await createProject(t, {});
  const isAdmitted = (version: string): boolean => {
    const selector = `#lockstep-diff:semver(${version}, :attr(engines, [node]))`;
    return JSON.parse(run(directory, "npm", "query", selector)).length === 1;
  };
  const versions = ["20.15.1", "20.16.0", "21.7.3", "22.2.0", "22.3.0", "24.0.0"];
  assert.deepEqual(versions.filter(isAdmitted), ["20.16.0", "22.3.0", "24.0.0"]);
});
