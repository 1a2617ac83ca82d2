// The browser's part of `cargo xtask bench --only grading`: grades a directory on the built site's
// page in Chromium, and prints what crates/bench/src/grading.rs reads.

import { openSite } from "./site.ts";

const [referencePath = "", directory = "", jobCount, timeout = ""] = process.argv.slice(2);
const site = await openSite();
try {
  const page = await site.browser.newPage();
  await page.addInitScript(
    `Object.defineProperty(navigator, "hardwareConcurrency", { value: ${Number(jobCount)} })`,
  );
  await page.goto(`${site.url}grade.html`);
  await page.getByLabel("Seconds for each").fill(timeout);
  await page.locator("#reference").setInputFiles(referencePath);
  const start = performance.now();
  await page.locator("#directory").setInputFiles(directory);
  await page.locator("#csv:enabled").waitFor({ timeout: 0 });
  const millis = performance.now() - start;
  const badges = await page.locator("#rows .badge").allTextContents();
  console.log(JSON.stringify({ millis, verdicts: badges.map((text) => text.slice(1)) }));
} finally {
  await site.close();
}
