// What the user is working on stays in view and in focus, and fields accept what people type.

import assert from "node:assert/strict";
import type { Locator } from "playwright-core";
import { TRUE } from "./pairs.ts";
import { scenario } from "./scenario.ts";

const PHONE = { width: 360, height: 640 };
const DESKTOP = { width: 1280, height: 720 };

/** A function of 124 lines, with `statement` on line 62. */
const formatLongFunction = (statement: string): string =>
  `unsigned f(unsigned x) {\n${"  // above\n".repeat(60)}  ${statement}\n${"  // below\n".repeat(60)}  return x;\n}`;

/** Waits until `locator` is in the window with nothing drawn over its centre. */
async function waitUntilExposed(locator: Locator): Promise<void> {
  await locator.page().waitForFunction(
    (element) => {
      if (element === null) return false;
      const { x, y, width, height } = element.getBoundingClientRect();
      return element.contains(document.elementFromPoint(x + width / 2, y + height / 2));
    },
    await locator.elementHandle(),
    { timeout: 20_000 },
  );
}

for (const viewport of [DESKTOP, PHONE]) {
  scenario(
    `a pasted change and a linked error are visible at ${viewport.width} px`,
    async (playground) => {
      const editor = playground.editor("New");
      await playground.compare(formatLongFunction("x += 1;"), formatLongFunction("x += oops;"));
      assert.equal(await playground.verdict(), "error");
      await waitUntilExposed(editor.locator(".cm-lintRange-error"));
      await editor.press("ControlOrMeta+End");
      await playground.button("New, line 62").click();
      await waitUntilExposed(editor.locator(".cm-lintRange-error"));
    },
    { viewport },
  );
}

scenario(
  "the verdict stays in view while a phone's lower editor is in use",
  async (playground) => {
    await playground.verdict();
    await playground.editor("New").press("ControlOrMeta+End");
    await playground.page.evaluate("document.querySelector('.pane.new').scrollIntoView()");
    await playground.page.keyboard.type(" ");
    await playground.verdict();
    await waitUntilExposed(playground.status.locator("strong"));
  },
  { viewport: PHONE },
);

scenario("the focus stays nearby when its button is removed", async (playground) => {
  const press = async (button: string, container: string): Promise<void> => {
    await playground.button(button).press("Enter");
    await playground.button(button).waitFor({ state: "detached" });
    await playground.page.locator(`${container}:focus-within`).waitFor({ timeout: 20_000 });
  };
  await playground.button("Quiz").click();
  await press("Equivalent", ".lesson");
  await press("Step through this input", "[role=tabpanel]");
  await press("Present", "main");
  await press("Leave", "main");
  await playground.button("Quiz").click();
  await playground.paste("New", TRUE);
  await press("Delete draft", "main");
  await press("Undo", "main");
});

scenario("a chosen input follows a renamed parameter", async (playground) => {
  const { page } = playground;
  const compareWithName = (name: string): Promise<void> =>
    playground.compare(
      `int f(int ${name}) { return ${name} > 9; }`,
      `int f(int ${name}) { return ${name} >= 9; }`,
    );
  await compareWithName("floor");
  await playground.verdict();
  await page.getByTitle("floor = 7", { exact: true }).click();
  await compareWithName("storey");
  await page.locator(".chosen[title='storey = 7']").waitFor();
  await page.getByTitle("storey = 9", { exact: true }).click();
  await page.locator(".judgement", { hasText: "Different" }).waitFor();
});

scenario("a value box takes any C literal, and explains a rejection", async (playground) => {
  const { page } = playground;
  await playground.compare(
    "int f(char grade) { return grade <= 'B'; }",
    "int f(char grade) { return grade < 'A'; }",
  );
  await playground.verdict();
  const field = page.getByRole("textbox", { name: "grade" });
  for (const [text, value] of [
    ["'B'", 66],
    ["0x43", 67],
    ["'\\0'", 0],
  ] as const) {
    await field.fill(text);
    await field.press("Enter");
    await page.locator(`.chosen[title='grade = ${value}']`).waitFor({ timeout: 20_000 });
  }
  await field.fill("high");
  await field.press("Enter");
  assert.match(await page.getByRole("alert").innerText(), /grade is unchanged/);
  assert.equal(await field.inputValue(), "high");
});

scenario("the time limit takes commas and units, and explains a rejection", async (playground) => {
  const field = await playground.option("Time limit");
  for (const [text, seconds] of [
    [".5", "0.5"],
    ["1,5", "1.5"],
    ["30s", "30"],
  ] as const) {
    await field.fill(text);
    await field.press("Enter");
    await playground.page.getByText(`Time limit: ${seconds} s`).waitFor({ timeout: 20_000 });
  }
  await field.fill("0");
  await field.press("Enter");
  assert.match(await playground.page.getByRole("alert").innerText(), /above 0.*still 30/);
});

scenario("the gallery is searched by topic", async (playground) => {
  const { page } = playground;
  await playground.button("Examples").click();
  for (const topic of [
    "off-by-one",
    "null pointer",
    "division by zero",
    "linked list",
    "floating point",
    "arrays",
    "recursive",
    "bitwise",
    "infinite loop",
  ]) {
    await page.getByRole("searchbox").fill(topic);
    await playground.verdict();
    assert.ok((await page.getByRole("dialog").getByRole("listitem").count()) >= 2, topic);
  }
});
