// The cross-browser flows in an ordinary Firefox. Playwright needs a build of its own, so Puppeteer
// drives this one, through WebDriver BiDi.

import assert from "node:assert/strict";
import { test } from "node:test";
import { launch } from "puppeteer-core";
import { testFlows } from "./cross-browser.ts";

const executablePath = process.env.LOCKSTEP_FIREFOX;
const skip = executablePath === undefined && !process.env.CI && "Firefox is not installed";
const SHORTCUT_KEY = process.platform === "darwin" ? "Meta" : "Control";

test("in Firefox", { skip }, async (t) => {
  assert.ok(executablePath, "install Firefox, or set LOCKSTEP_FIREFOX to its path");
  const browser = await launch({ browser: "firefox", executablePath, timeout: 120_000 });
  t.after(() => browser.close());
  const page = await browser.newPage();
  page.setDefaultTimeout(60_000);
  await page.setViewport({ width: 1280, height: 900 });
  await testFlows(t, {
    navigate: (url) => page.goto(url),
    reload: () => page.reload(),
    evaluate: (expression) => page.evaluate(expression),
    click: (x, y) => page.mouse.click(x, y),
    async typeOverSelection(text): Promise<void> {
      await page.keyboard.down(SHORTCUT_KEY);
      await page.keyboard.press("a");
      await page.keyboard.up(SHORTCUT_KEY);
      await page.keyboard.type(text);
    },
  });
});
