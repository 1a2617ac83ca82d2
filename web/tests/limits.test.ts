// Code at the documented limits, through the JavaScript API in Chromium, whose workers have a small
// stack. crates/lockstep/tests/facade/limits.rs does the same natively.

import assert from "node:assert/strict";
import { type TestContext, test } from "node:test";
import type * as api from "../package/lockstep.js";
import type { Report } from "../package/report.js";
import { host, newPage, site } from "./hosts.ts";

const ENGINES = ["auto", "summaries", "correlate", "speculate", "induction"] as const;
const LIMITS = { steps: 1_000_000, timeout: 3600 };
const MAX_LEVEL_COUNT = 256;
/** The levels that the code around and within a nest may take for itself. */
const OWN_LEVELS = 5;

type Check = (body: string, engine?: (typeof ENGINES)[number]) => Promise<Report>;

/** Compares bodies of `f`, in which `@` is 1 in the old version and 2 in the new. A crash rejects. */
async function checker(t: TestContext): Promise<Check> {
  const page = await newPage(t);
  await page.goto(await host(t, ""));
  return (body, engine = "auto") =>
    page.evaluate(
      async ({ address, code, options }) => {
        const { check }: typeof api = await import(address);
        return check(code.replace("@", "1"), code.replace("@", "2"), options);
      },
      {
        address: `${site.url}lockstep.js`,
        code: `int g(int x) { return x ^ 1; }\nint f(int x, int y) { ${body} }`,
        options: { ...LIMITS, entry: "f", engine },
      },
    );
}

function each(count: number, piece: (index: number) => string | undefined): string {
  return Array.from({ length: count }, (_, index) => piece(index)).join("");
}

const NESTS: Record<string, (depth: number) => string> = {
  parentheses: (depth) =>
    `return @ + ${each(depth, (n) => ["(y & ", "(x | "][n % 2])}3${")".repeat(depth)};`,
  blocks: (depth) => `${"{ x ^= y; ".repeat(depth)}${"}".repeat(depth)} return x + @;`,
  calls: (depth) => `return @ + ${"g(".repeat(depth)}x${")".repeat(depth)};`,
};

const CHAINS: Record<string, string> = {
  "an expression of 10,000 terms": `return @ + (x${each(10_000, (n) => [" ^ y", " + x", " - 7", " + y"][n % 4])});`,
  "a chain of 2,000 branches": `${each(2000, (n) => `if (x == ${n + 5}) y = ${n % 13}; else `)} y = @; return y;`,
};

/** The body differs on some small input. */
async function assertTrueReports(check: Check, body: string): Promise<void> {
  for (const engine of ENGINES) {
    const { verdict, notes, headline } = await check(body, engine);
    const isTrue = verdict === "different" || (verdict === "unknown" && engine !== "auto");
    assert.ok(isTrue && notes.length === 0, `${engine}: ${headline} ${notes}`);
  }
}

for (const [name, body] of Object.entries(CHAINS)) {
  test(`${name} gets a true report from every engine`, async (t) => {
    await assertTrueReports(await checker(t), body);
  });
}

for (const [name, nest] of Object.entries(NESTS)) {
  test(`the deepest nest of ${name} gets a true report from every engine`, async (t) => {
    const check = await checker(t);
    let depth = MAX_LEVEL_COUNT;
    while (depth > MAX_LEVEL_COUNT - OWN_LEVELS && (await check(nest(depth))).verdict === "error") {
      depth -= 1;
    }
    await assertTrueReports(check, nest(depth));
  });
}

test("deeper nesting and a larger file are refused, with the limit", async (t) => {
  const check = await checker(t);
  const refusal = async (body: string): Promise<string> => {
    const { verdict, diagnostics } = await check(body);
    assert.equal(verdict, "error");
    return diagnostics[0]?.message ?? "";
  };
  for (const nest of Object.values(NESTS)) {
    assert.match(await refusal(nest(300)), /nested more than \d+ levels deep/);
  }
  assert.match(await refusal(`return @;${" ".repeat(2 << 20)}`), /larger than the limit of 2 MB/);
});
