// No verdict rests on lines that a diff omits or on options that the user never chose, and a failing
// program gets an input to paste.

import assert from "node:assert/strict";
import { deflateSync } from "node:zlib";
import { assertAccessible } from "./axe.ts";
import type { Playground } from "./playground.ts";
import { scenario, site } from "./scenario.ts";

const POSTAGE = `int postage(int grams) {
  int stamp = 80;
  int surcharge = 0;
  if (grams > 500)
    surcharge = 45;
  stamp += 5;
  return stamp + surcharge;
}`;
const FIRST_HUNK = `@@ -1,3 +1,3 @@
 int postage(int grams) {
-  int stamp = 80;
+  int stamp = 2 * 40;
   int surcharge = 0;
`;
const LAST_HUNK = `@@ -6,3 +6,3 @@
   stamp += 5;
-  return stamp + surcharge;
+  return stamp;
 }
`;

async function openDiff(playground: Playground, diff: string): Promise<void> {
  await playground.button("Open").click();
  await playground.page.getByLabel("Unified diff").fill(diff);
  await playground.button("Compare Pasted diff").click();
}

async function applyDiff(playground: Playground, file: string): Promise<void> {
  await playground.page.getByLabel("Paste the whole file").fill(file);
  await playground.button("Apply the diff to this file").click();
}

scenario(
  "a diff that omits lines gets no verdict until it is applied to the file",
  async (author) => {
    await openDiff(author, FIRST_HUNK + LAST_HUNK);
    assert.equal(await author.verdict(), "error");
    await author.page.reload();
    assert.equal(await author.verdict(), "error");
    const reader = await author.tab(await author.link());
    assert.equal(await reader.verdict(), "error");
    await applyDiff(reader, "int unrelated;");
    assert.match(await reader.page.getByRole("alert").innerText(), /does not apply/);
    await assertAccessible(reader.page);
    await applyDiff(reader, POSTAGE);
    assert.equal(await reader.verdict(), "different");
    assert.match(await reader.status.innerText(), /grams > 500|grams >= 501/);
  },
);

scenario("a hunk from the middle of a function says so", async (playground) => {
  for (const hunk of [FIRST_HUNK, LAST_HUNK]) {
    await openDiff(playground, hunk);
    await playground.verdict();
    assert.match(await playground.status.innerText(), /only part of a function/);
    assert.equal(await playground.button(/^Treat the lines shown/).count(), 0);
  }
});

scenario(
  "whole functions of a diff are compared once the user accepts them",
  async (playground) => {
    await openDiff(
      playground,
      "@@ -40,3 +40,3 @@\n int f(void) {\n-  return 2;\n+  return 1 + 1;\n }\n",
    );
    assert.equal(await playground.verdict(), "error");
    await playground.button("Treat the lines shown as the whole file").click();
    assert.equal(await playground.verdict(), "equivalent");
  },
);

scenario(
  "a link whose omitted lines are marked by a comment gets no verdict",
  async (playground) => {
    const code = "int f(void) {\n// Missing from the diff: lines 2 to 5.\n  return 0;\n}\n";
    const data = deflateSync(`{"old":${code.length}}\n${code}${code}`).toString("base64url");
    const reader = await playground.tab(`${site.url}#v1.${data}.${data.length}`);
    assert.equal(await reader.verdict(), "error");
    assert.equal(await reader.text("New"), code);
  },
);

scenario(
  "code pasted over an example does not inherit its options",
  async (playground) => {
    const head = "unsigned mean(unsigned a, unsigned b) { return";
    await playground.compare(
      `${head} (a + b) / 2; }`,
      `${head} a / 2 + b / 2 + (a % 2 + b % 2) / 2; }`,
    );
    assert.equal(await playground.verdict(), "different");
    await playground.button("Keep them").click();
    assert.equal(await (await playground.option("Integers")).inputValue(), "ideal");
  },
  { fragment: "#example=collatz" },
);

const formatWarmest = (start: string, firstIndex: number): string => `#include <stdio.h>
int main(void) {
  int days, degrees, warmest = 0;
  scanf("%d", &days);
  if (days < 1 || days > 3) return 1;
  ${start}
  for (int day = ${firstIndex}; day < days; day++) {
    scanf("%d", &degrees);
    if (degrees > warmest) warmest = degrees;
  }
  printf("Warmest: %d\\n", warmest);
  return 0;
}`;

scenario(
  "a failing submission gets an input to copy, with both outputs",
  async (playground) => {
    const { page } = playground;
    await playground.compare(formatWarmest('scanf("%d", &warmest);', 1), formatWarmest("", 0));
    await (await playground.option("Reference")).check();
    assert.equal(await playground.verdict(), "different");
    await playground.button("Copy input").first().click();
    await playground.button("Copied").waitFor();
    const input = await page.evaluate(() => navigator.clipboard.readText());
    const [days = 0, ...degrees] = (input.match(/-?\d+/g) ?? []).map(Number);
    const warmest = Math.max(...degrees.slice(0, days));
    const witness = playground.card("An input that shows it");
    const outputs = await witness.locator(".outcomes pre").allTextContents();
    assert.deepEqual(outputs, [`Warmest: ${warmest}\n`, "Warmest: 0\n"]);
    assert.deepEqual(await witness.locator("mark").allTextContents(), [`${warmest}`, "0"]);
    await assertAccessible(page);

    await witness.getByRole("button", { name: "Step through it" }).click();
    const field = page.getByRole("textbox", { name: "Standard input" });
    assert.equal(await field.inputValue(), input);
    await field.fill("2\n7 31\n");
    await playground.button("Run both").click();
    await page.locator(".judgement", { hasText: "The same" }).waitFor();
    await field.fill("2\n-7 -31\n");
    await playground.button("Run both").click();
    await page.locator(".judgement", { hasText: /Different.*Warmest: -7/ }).waitFor();
    const reader = await playground.tab(await playground.link());
    await reader.page.locator(".judgement", { hasText: "Warmest: -7" }).waitFor();
    assert.ok(await (await reader.option("Reference")).isChecked());
  },
  { permissions: ["clipboard-read", "clipboard-write"] },
);

scenario(
  "the assumptions of a proof are listed",
  async (playground) => {
    assert.equal(await playground.label(), "Equivalent, with a caveat");
    assert.match(await playground.card("Assumptions").innerText(), /overflow/);
    await playground.visit("#example=list");
    await playground.card("Side questions").getByText("failed allocation").waitFor();
    await playground.visit("#example=null-check");
    await playground
      .card("Side questions")
      .getByText("where the old version is well defined")
      .waitFor();
  },
  { fragment: "#example=overflow" },
);
