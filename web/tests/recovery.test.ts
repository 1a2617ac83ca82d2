// No action loses text: other tabs, deletion, replacement, undo, dialogs and half-typed options.

import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import { blocksOf } from "../js/build/blocks.ts";
import { assertAccessible } from "./axe.ts";
import { DOUBLE, THRICE, TRUE, TWICE } from "./pairs.ts";
import type { Playground } from "./playground.ts";
import { scenario, site } from "./scenario.ts";

const EXERCISE_INDEX = blocksOf(await readFile("static/guide/guide.md", "utf8")).findIndex(
  ({ settings }) => settings.some(([, value]) => value === "exercise"),
);

async function createDraft(playground: Playground): Promise<void> {
  await playground.button("New").click();
  await playground.compare(DOUBLE, TWICE);
}

scenario("a second tab edits a copy, and the first keeps its text and its undo", async (first) => {
  await createDraft(first);
  await first.editor("New").press("End");
  await first.page.keyboard.insertText(" // note");
  const second = await first.tab(site.url);
  await second.page.getByText("open in another tab").waitFor();
  await second.compare(TRUE, THRICE);
  await first.button("Examples").click();
  await first.page.getByRole("dialog").getByText("My pair (2)").waitFor();
  await first.button("Close").click();
  assert.deepEqual(await first.getTexts(), [DOUBLE, `${TWICE} // note`]);
  await first.editor("New").press("ControlOrMeta+z");
  await first.page.reload();
  assert.deepEqual(await first.getTexts(), [DOUBLE, TWICE]);
});

scenario("a draft that another tab deletes or clears is not called saved", async (first) => {
  const { page } = first;
  await createDraft(first);
  const second = await first.tab(site.url);
  await second.button("Delete draft").click();
  await page.getByText("This draft is in the trash").waitFor();
  await page.reload();
  assert.deepEqual(await first.getTexts(), [DOUBLE, TWICE]);
  await first.button("Restore it").click();
  await page.getByText("Your draft is saved").waitFor();

  await second.page.evaluate("localStorage.clear()");
  await first.button("Store it again").click();
  await page.reload();
  assert.deepEqual(await first.getTexts(), [DOUBLE, TWICE]);
});

scenario("a deletion can be undone after a double click, Back and a reload", async (playground) => {
  const { page } = playground;
  await createDraft(playground);
  await playground.button("Delete draft").dblclick();
  await playground.button("Undo").waitFor();
  await page.goBack();
  await playground.button("Undo").click();
  assert.deepEqual(await playground.getTexts(), [DOUBLE, TWICE]);

  await playground.button("Delete draft").click();
  await page.reload();
  await playground.button("Examples").click();
  await page.getByText("Trash (1)").click();
  await assertAccessible(page);
  await playground.button("Restore").click();
  assert.deepEqual(await playground.getTexts(), [DOUBLE, TWICE]);
});

scenario("a pair that was pasted over is restored after a reload", async (playground) => {
  await playground.paste("Old", DOUBLE);
  await playground.paste("New", TWICE);
  await playground.compare(TRUE, "int f(long other) { return other > 0; }");
  await playground.page.reload();
  await playground.button("Earlier versions").click();
  await assertAccessible(playground.page);
  const version = playground.page
    .locator("dialog section", { hasText: TWICE })
    .filter({ hasText: DOUBLE });
  await version.getByRole("button").click();
  assert.deepEqual(await playground.getTexts(), [DOUBLE, TWICE]);
  await playground.editor("Old").press("ControlOrMeta+z");
  assert.equal(await playground.text("Old"), TRUE);
});

scenario("undo history survives Swap sides, Back and Forward", async (playground) => {
  const { page } = playground;
  await playground.verdict();
  const original = await playground.text("New");
  await playground.paste("New", TRUE);
  await playground.button("Swap sides").click();
  await page.goBack();
  await page.getByRole("heading", { name: "Two tests in the wrong order", exact: true }).waitFor();
  await page.goForward();
  await playground.editor("Old").getByText("start").waitFor();
  await playground.editor("Old").press("ControlOrMeta+z");
  assert.equal(await playground.text("Old"), original);
});

scenario(
  "the Open dialog retains its diff, and each file of it becomes a draft",
  async (playground) => {
    const { page } = playground;
    const formatDiff = (name: string, code: string): string =>
      `--- a/${name}\n+++ b/${name}\n@@ -1 +1 @@\n-${DOUBLE}\n+${code}\n`;
    const diff = formatDiff("f.c", THRICE) + formatDiff("g.c", TWICE);
    await playground.button("Open").click();
    await page.getByLabel("Unified diff").fill(diff);
    await page.keyboard.press("Escape");
    await page.reload();
    await playground.button("Open").click();
    assert.equal(await page.getByLabel("Unified diff").inputValue(), diff);
    await playground.button("Compare g.c").click();
    assert.deepEqual(await playground.getTexts(), [DOUBLE, TWICE]);
    await playground.open("f.c");
    assert.deepEqual(await playground.getTexts(), [DOUBLE, THRICE]);
  },
);

scenario("a number that is being typed survives a reload", async (playground) => {
  await (await playground.option("Time limit")).fill("25");
  await playground.page.reload();
  assert.equal(await (await playground.option("Time limit")).inputValue(), "25");
});

scenario("an exercise link reopens the saved answer", async (teacher) => {
  await teacher.compare(DOUBLE, THRICE);
  const link = await teacher.link("An exercise");
  await (await teacher.tab(link)).paste("New", TRUE);
  const student = await teacher.tab(link);
  await student.page.getByText("This is your saved answer").waitFor();
  assert.equal(await student.text("New"), TRUE);
  await student.paste("New", TWICE);
  assert.equal(await student.label(), "Solved");
  assert.equal(await student.page.getByLabel("Title").inputValue(), "My answer");
  await student.button("Start again").click();
  assert.deepEqual(await student.getTexts(), [DOUBLE, THRICE]);
});

scenario(
  "an exercise in the guide retains its answer over a reload",
  async (guide) => {
    const element = guide.page.locator("lockstep-diff").nth(EXERCISE_INDEX);
    const editor = element.getByRole("textbox", { name: "New version" });
    await element.scrollIntoViewIfNeeded();
    await editor.press("ControlOrMeta+End");
    await guide.page.keyboard.insertText(" // my attempt");
    await element.locator("[data-running=false]").waitFor();
    await guide.page.reload();
    await element.scrollIntoViewIfNeeded();
    await editor.getByText("// my attempt").waitFor();
  },
  { fragment: "guide.html" },
);
