// The page for everyone: axe-core in both themes, the keyboard, and the smallest and largest screens.

import assert from "node:assert/strict";
import { assertAccessible } from "./axe.ts";
import { COLLATZ, TRUE } from "./pairs.ts";
import { scenario } from "./scenario.ts";

scenario("the first screen, its options and its problems pass axe", async (playground) => {
  const { page } = playground;
  await playground.option("Entry");
  await page.getByText("The papers’ parameters").click();
  await playground.verdict();
  await playground.mark("New", 7).focus();
  await assertAccessible(page);
  for (const name of ["overflow", "clamp", "sine"]) {
    await playground.visit(`#example=${name}`);
    await playground.verdict();
    await assertAccessible(page);
  }
  await playground.visit("#v1.cut");
  await playground.paste("New", "int f( { // oops");
  assert.equal(await playground.verdict(), "error");
  await assertAccessible(page);
  // The last example's options would end the run before it could be stopped.
  await playground.button("New").click();
  await playground.setTimeLimit(3600);
  await playground.compare(COLLATZ, TRUE);
  await playground.button("Stop").click();
  await assertAccessible(page);
});

scenario("every dialog and every mode passes axe", async (playground) => {
  const { page } = playground;
  await playground.verdict();
  for (const dialog of ["Examples", "Open", "Share"]) {
    await playground.button(dialog).click();
    await assertAccessible(page);
    await playground.button("Close").click();
  }
  for (const mode of ["Quiz", "Exercise", "Present", "QR code"]) {
    await playground.button(mode).click();
    await playground.label();
    await assertAccessible(page);
  }
});

scenario("Tab goes through the whole page, and no editor holds it", async (playground) => {
  await playground.verdict();
  const visited: string[] = [];
  do {
    await playground.page.keyboard.press("Tab");
    visited.push(
      await playground.page.evaluate(() => {
        const focused = document.activeElement;
        return focused === document.body ? "" : (focused?.ariaLabel ?? focused?.textContent ?? "?");
      }),
    );
  } while (visited.at(-1) !== "" && visited.length < 80);
  assert.equal(visited.at(-1), "");
  const editors = visited.slice(visited.indexOf("Old version")).slice(0, 6);
  const starts = editors.map((name) => name.split(":")[0]);
  assert.deepEqual(starts, [
    "Old version",
    "Old line 2",
    "New version",
    "New line 2",
    "New line 5",
    "Undo this edit",
  ]);
  assert(visited.indexOf("Options") > visited.indexOf("Undo this edit"), visited.join());
});

scenario("the theme follows the system until it is switched", async (playground) => {
  const { page } = playground;
  const paper = (): Promise<string> =>
    page.locator(".page").evaluate((element) => getComputedStyle(element).backgroundColor);
  const light = await paper();
  await page.emulateMedia({ colorScheme: "dark" });
  assert.notEqual(await paper(), light);
  await playground.button("Switch between light and dark").click();
  await page.reload();
  assert.equal(await paper(), light);
});

scenario("nothing spills from a phone, and type grows on a 4K screen", async (playground) => {
  const { page } = playground;
  await page.setViewportSize({ width: 360, height: 740 });
  const spill = `Math.max(...[...document.querySelectorAll("html, .dialog-body")]
    .map((element) => element.scrollWidth - element.clientWidth))`;
  for (const name of ["Examples", "Open", "Share", "Options", "Quiz", "Exercise", "Present"]) {
    await playground.button(name).click();
    assert.equal(await page.evaluate(spill), 0, name);
    await page.keyboard.press("Escape");
  }
  await page.setViewportSize({ width: 3840, height: 2160 });
  const line = await playground.editor("Old").locator(".cm-line").first().boundingBox();
  assert.ok(line !== null && line.height >= 40);
});
