// dist/lockstep.js in Node. package.test.ts and embed.test.ts run it in a browser.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { mkdtemp, readdir, readFile, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { Ajv } from "ajv";
import { blocksOf } from "../js/build/blocks.ts";
import type * as api from "../package/lockstep.js";
import { below, COLLATZ, TRUE } from "./pairs.ts";

const { check, grade }: typeof api = await import(pathToFileURL("dist/lockstep.js").href);
const COMMAND = resolve(process.env.CARGO_TARGET_DIR ?? "target", "debug/lockstep");
/** Limits under which the clock decides nothing. */
const LIMITS = { steps: "2000000", timeout: "3600" };
const LISTS = ["assume", "pure", "match", "define"];

test("every gallery example gets the command line's report, which fits the schema", async (t) => {
  const directory = await mkdtemp(join(tmpdir(), "lockstep-"));
  t.after(() => rm(directory, { recursive: true }));
  const schema = JSON.parse(await readFile("web/package/report.schema.json", "utf8"));
  const validateSchema = new Ajv({ allowUnionTypes: true }).compile(schema);
  const groups = (await readdir("static/examples")).map((name) => `static/examples/${name}`);
  const texts = await Promise.all(groups.map((path) => readFile(path, "utf8")));
  const blocks = texts.flatMap(blocksOf);
  assert(blocks.length >= 30);
  for (const block of blocks) {
    const own = block.settings.filter(([key]) => !/^(expect|view|point|step|input)$/.test(key));
    const settings = [...own, ...Object.entries(LIMITS)];
    const options: Record<string, unknown> = {};
    for (const [key, value] of settings) {
      const all = settings.filter(([other]) => other === key).map(([, text]) => text);
      const one = /^\d+$/.test(value) ? Number(value) : value;
      options[key.replace("-", "_")] = LISTS.includes(key) ? all : one;
    }
    await writeFile(join(directory, "old.c"), block.old);
    await writeFile(join(directory, "new.c"), block.new);
    const flags = settings.map(([key, value]) => `--${key}=${value}`);
    const args = ["check", "old.c", "new.c", "--format=json", ...flags];
    const { stdout, error } = spawnSync(COMMAND, args, { cwd: directory, encoding: "utf8" });
    assert.ifError(error);
    const [expected, report] = [JSON.parse(stdout), await check(block.old, block.new, options)];
    assert(validateSchema(report), JSON.stringify(validateSchema.errors));
    expected.stats.millis = report.stats.millis;
    assert.deepEqual(report, expected);
  }
});

test("rejected code gives a report, and a wrong call a TypeError that names the argument", async () => {
  const report = await check(below(1), "int f(", { entry: undefined });
  assert.deepEqual([report.verdict, report.diagnostics[0]?.file], ["error", "new"]);
  for (const [options, message] of [
    [{ asume: ["n > 0"] }, /^unknown option `asume`, expected one of `entry`/],
    [{ assume: "n > 0" }, /^bad option `assume`/],
    [{ engine: "quick" }, /^bad option `engine`.*`summaries`/],
    [{ timeout: 0 }, /^bad option `timeout`/],
    [{ onProgress: true }, /`onProgress` must be a function/],
    ["main", /must be an object/],
  ] as const) {
    await assert.rejects(check("", "", options as object), { name: "TypeError", message });
  }
  await assert.rejects(check("", null as unknown as string), TypeError);
});

test("a check is cancelled by its signal, before or after it starts", async () => {
  const signal = AbortSignal.abort("early");
  await assert.rejects(check(COLLATZ, TRUE, { signal }), (reason) => reason === "early");
  const controller = new AbortController();
  const onProgress = (): void => controller.abort();
  const running = check(COLLATZ, TRUE, {
    timeout: Infinity,
    signal: controller.signal,
    onProgress,
  });
  await assert.rejects(running, { name: "AbortError" });
  assert.equal((await check(below(1), below(2))).verdict, "different");
});

test("a check that is sent behind cancelled ones is answered, whether they end or not", async () => {
  for (const [oldText, newText] of [
    [below(1), below(1)],
    [COLLATZ, TRUE],
  ] as const) {
    await check(below(1), below(1));
    const controller = new AbortController();
    const options = { timeout: Infinity, signal: controller.signal };
    const cancelled = [1, 2].map(() => assert.rejects(check(oldText, newText, options)));
    const next = check(below(1), below(2));
    controller.abort();
    await Promise.all(cancelled);
    assert.equal((await next).verdict, "different");
  }
});

test("an endless check lets others by, whether they came with it or later", async () => {
  const controller = new AbortController();
  const steps: number[] = [];
  let onStart = (): void => undefined;
  const started = new Promise<void>((resolve) => {
    onStart = resolve;
  });
  const onProgress = (partial: api.Report): void => {
    steps.push(partial.stats.steps);
    onStart();
  };
  const options = { timeout: Infinity, signal: controller.signal };
  const first = check(COLLATZ, TRUE, { ...options, onProgress });
  await started;
  const second = check(COLLATZ, TRUE, options);
  const quick = await Promise.all([1, 2].map((limit) => check(below(1), below(limit))));
  assert.deepEqual([quick[0]?.verdict, quick[1]?.verdict], ["equivalent", "different"]);
  controller.abort();
  await Promise.all(
    [first, second].map((promise) => assert.rejects(promise, { name: "AbortError" })),
  );
  assert(steps.every((count, index) => count >= (steps[index - 1] ?? 0)));
});

test("an input named __proto__ is an own property of the witness", async () => {
  const source = (result: string): string => `int f(int __proto__) { return ${result}; }`;
  const { witness } = await check(source("__proto__ == 7"), source("0"));
  assert.deepEqual(Object.entries(witness?.inputs ?? {}), [["__proto__", "7"]]);
});

test("each version includes its own headers", async () => {
  const source = '#include "lib/limit.h"\nint f(int n) { return n < LIMIT; }';
  const define = (limit: number): api.Header[] => [
    { path: "lib/limit.h", text: `#define LIMIT ${limit}` },
  ];
  const { witness } = await check(source, source, { headers: { old: define(3), new: define(4) } });
  assert.deepEqual(witness?.inputs, { n: "3" });
  const malformed = { headers: { old: "limit.h" } } as unknown as api.CheckOptions;
  await assert.rejects(check(source, source, malformed), /^TypeError: bad option `headers`/);
});

test("the reference option drops the inputs on which the old version faults", async () => {
  const divide = "unsigned f(unsigned n) { return 60 / n; }";
  const guarded = "unsigned f(unsigned n) { return n ? 60 / n : 0; }";
  assert.equal((await check(divide, guarded)).verdict, "different");
  assert.equal((await check(divide, guarded, { reference: true })).verdict, "equivalent");
});

test("grade gives the command line's grades, and rejects bad arguments", async (t) => {
  const directory = await mkdtemp(join(tmpdir(), "lockstep-"));
  t.after(() => rm(directory, { recursive: true }));
  const [reference = "", ...sources] = ["n / 2", "n >> 1", "n / 3", "n / 2", "n +"].map(
    (result) => `int half(int n) { return ${result}; }`,
  );
  const files = sources.map((source, index) => ({ path: `${index}.c`, source }));
  await writeFile(join(directory, "reference.c"), reference);
  for (const { path, source } of files) await writeFile(join(directory, path), source);
  const flags = ["--steps=100000", "--format=json", ...files.map(({ path }) => path)];
  const { stdout } = spawnSync(COMMAND, ["grade", "reference.c", ...flags], { cwd: directory });
  const reported = new Set<string>();
  const onProgress = (row: api.GradedSubmission): void => void reported.add(row.path);
  const grades = await grade(reference, [...files].reverse(), {
    steps: 100_000,
    jobs: 3,
    onProgress,
  });
  const parseUntimed = (json: string): unknown =>
    JSON.parse(json, (key, value) => (key === "millis" ? 0 : value));
  assert.deepEqual(parseUntimed(JSON.stringify(grades)), parseUntimed(String(stdout)));
  assert.deepEqual([grades.groups.length, reported.size], [2, 4]);

  await assert.rejects(grade("int f(", files), /Error in the old version/);
  await assert.rejects(grade(reference, [...files, ...files]), TypeError);
  await assert.rejects(grade(reference, files, { asume: [] } as api.GradeOptions), /asume/);
  const controller = new AbortController();
  const options = { signal: controller.signal, onProgress: () => controller.abort() };
  await assert.rejects(grade(reference, files, options), { name: "AbortError" });
});
