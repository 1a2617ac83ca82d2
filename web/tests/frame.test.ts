// The frame, and the playground's Embed dialog.

import assert from "node:assert/strict";
import { test } from "node:test";
import { marked } from "marked";
import { assertAccessible } from "./axe.ts";
import { embedIn, host, newPage, SCRIPT, site } from "./hosts.ts";

test("a sandboxed frame runs, and reports a height that fits it", async (t) => {
  const page = await newPage(t);
  const address = `${site.url}frame.html?theme=dark&playground=https://example.org#example=tickets`;
  const body = `${SCRIPT}<iframe sandbox="allow-scripts" width="900" height="50" src="${address}"></iframe>
    <script>addEventListener("message", ({ data }) => { self[data.type] = data; });</script>`;
  await page.goto(await host(t, body));
  const embed = embedIn(page.frameLocator("iframe"));
  await embed.waitForVerdict("different");
  await page.waitForFunction("self['lockstep:verdict']?.report.verdict === 'different'");
  assert.equal(await embed.element.getAttribute("playground"), null);

  const waitForResize = async (minHeight: number): Promise<number> => {
    await page
      .frames()[1]
      ?.waitForFunction(
        `innerHeight > ${minHeight} && innerHeight === Math.ceil(document.body.getBoundingClientRect().height)`,
      );
    return page.locator("iframe").evaluate((frame) => frame.clientHeight);
  };
  const folded = await waitForResize(50);
  await embed.element.getByRole("button", { name: "Details" }).click();
  await waitForResize(folded);
});

test("a frame that has loaded before the page's script is fitted too", async (t) => {
  const page = await newPage(t);
  const frame = `<iframe height="50" src="${site.url}frame.html#example=absent"></iframe>`;
  await page.goto(await host(t, frame));
  await page.frameLocator("iframe").getByText("no example absent").waitFor();
  await page.addScriptTag({ type: "module", url: `${site.url}embed.js` });
  await page.waitForFunction("document.querySelector('iframe').clientHeight > 50");
});

test("each snippet of the Embed dialog works when pasted into another site", async (t) => {
  const page = await newPage(t);
  await page.goto(`${site.url}#example=boundary`);
  await page.getByRole("button", { name: "Embed" }).click();
  await page.getByRole("radio", { name: "The new one" }).check();
  await embedIn(page.frameLocator("iframe[title=Preview]")).waitForVerdict("different");
  await assertAccessible(page);

  const pasted = await page.context().newPage();
  for (const form of ["HTML", "Markdown", "Frame"]) {
    await page.getByRole("radio", { name: form }).check();
    const snippet = await page.getByRole("textbox", { name: "Snippet" }).inputValue();
    await pasted.goto(await host(t, await marked.parse(snippet)));
    const embed = embedIn(form === "Frame" ? pasted.frameLocator("iframe") : pasted);
    await embed.waitForVerdict("different");
    assert.match(await embed.editor("New").innerText(), /basket > 5000/);
    assert.equal(await embed.editor("Old").getAttribute("aria-readonly"), "true");
  }
});

test("an exercise from the Embed dialog is editable, saves its answer and reports a pass", async (t) => {
  const page = await newPage(t);
  await page.goto(`${site.url}#example=boundary`);
  await page.getByRole("button", { name: "Embed" }).click();
  await page.getByRole("radio", { name: "Neither" }).check();
  await page.getByRole("radio", { name: "An exercise" }).check();
  await page.getByRole("radio", { name: "Neither" }).waitFor({ state: "detached" });

  const pasted = await page.context().newPage();
  const listener = `<script>addEventListener("message", ({ data }) => { self[data.type] = data; });</script>`;
  for (const form of ["HTML", "Markdown", "Frame"]) {
    await page.getByRole("radio", { name: form }).check();
    const snippet = await page.getByRole("textbox", { name: "Snippet" }).inputValue();
    assert.doesNotMatch(snippet, /readonly/);
    await pasted.goto(await host(t, listener + (await marked.parse(snippet))));
    const embed = embedIn(form === "Frame" ? pasted.frameLocator("iframe") : pasted);
    await embed.waitForAttribute("data-solved", "false");
    const oldLines = await embed.editor("Old").locator(".cm-line").allTextContents();
    await embed.type("New", oldLines.join("\n"));
    await embed.waitForAttribute("data-solved", "true");
    await pasted.reload();
    await embed.waitForAttribute("data-solved", "true");
  }
  await pasted.waitForFunction("self['lockstep:verdict']?.solved === true");
});
