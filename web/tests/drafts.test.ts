// Nothing is lost: drafts, links, and code on its way in and out.

import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import type { Locator } from "playwright-core";
import { assertAccessible } from "./axe.ts";
import { DOUBLE, THRICE, TRUE, TWICE } from "./pairs.ts";
import type { Playground } from "./playground.ts";
import { scenario, site } from "./scenario.ts";

const DIFF = `--- a/f.c\n+++ b/f.c\n@@ -1 +1 @@\n-${DOUBLE}\n+${THRICE}\n`;
const CLIPBOARD = { permissions: ["clipboard-read", "clipboard-write"] };

async function drop(target: Locator, files: Record<string, string>): Promise<void> {
  const dataTransfer = await target.page().evaluateHandle((named) => {
    const data = new DataTransfer();
    for (const [name, text] of Object.entries(named)) data.items.add(new File([text], name));
    return data;
  }, files);
  await target.dispatchEvent("drop", { dataTransfer });
}

async function title(playground: Playground, expected: string): Promise<void> {
  await playground.page.waitForFunction(
    (value) => document.querySelector<HTMLInputElement>("h2 input")?.value === value,
    expected,
  );
}

scenario("headers are dropped or typed, and reach drafts and links", async (playground) => {
  const { page } = playground;
  const source = '#include "lib/limit.h"\nint f(int n) { return n < LIMIT; }';
  await playground.compare(source, source);
  await drop(page.locator("footer"), { "limit.h": "#define LIMIT 3\n" });
  await playground.button("Headers (1)").click();
  assert.equal(await playground.verdict(), "equivalent");
  const headers = page.getByRole("group", { name: "New headers" });
  assert.equal(await headers.getByLabel("Path").inputValue(), "lib/limit.h");
  await headers.getByLabel("Text").fill("#define LIMIT 4\n");
  assert.equal(await playground.verdict(), "different");
  await assertAccessible(page);

  await page.reload();
  await playground.button("Swap sides").click();
  await playground.visit(new URL(await playground.link()).hash);
  await playground.status.getByText(/n == 3.*old returns 1, new returns 0/).waitFor();
});

scenario("a draft survives a reload, an example and an undone deletion", async (playground) => {
  await playground.button("New").click();
  await playground.compare(DOUBLE, THRICE);
  await playground.page.reload();
  assert.equal(await playground.verdict(), "different");
  assert.equal(await playground.text("New"), THRICE);

  await playground.open("A safe tidy-up");
  await playground.paste("New", TRUE);
  await playground.page.reload();
  await playground.open("My pair");
  await playground.button("Delete draft").click();
  await playground.button("Undo").click();
  await playground.page.reload();
  await playground.verdict();
  assert.deepEqual([await playground.text("Old"), await playground.text("New")], [DOUBLE, THRICE]);
});

scenario(
  "an edit survives a reload that comes before it is drawn",
  async (playground) => {
    await playground.verdict();
    // Yew now takes every drawing for a long one, and puts the rest off by a timer that never fires.
    await playground.page.evaluate(`{
      let now = Date.now();
      Date.now = () => (now += 100);
      setTimeout = () => 0;
    }`);
    await playground.compare(DOUBLE, THRICE);
    await playground.page.reload();
    assert.deepEqual(await playground.getTexts(), [DOUBLE, THRICE]);
  },
  { fragment: "#example=clamp" },
);

scenario(
  "an option chosen for an example survives a reload, with the example's words",
  async (playground) => {
    await (await playground.option("Integers")).selectOption("Wrapping");
    await playground.page.reload();
    assert.equal(await playground.verdict(), "different");
    await playground.page.getByText("choose wrapping integers").waitFor();
  },
  { fragment: "#example=overflow" },
);

scenario("a second tab follows the draft that the first is editing", async (playground) => {
  await playground.compare(DOUBLE, TWICE);
  const other = await playground.tab(site.url);
  await other.verdict();
  await playground.paste("New", THRICE);
  await other.editor("New").getByText("3 * x").waitFor();
  assert.equal(await other.verdict(), "different");
});

scenario(
  "blocked storage gives a warning, and another before the text is lost",
  async (playground) => {
    await playground.compare(DOUBLE, TWICE);
    assert.equal(await playground.verdict(), "equivalent");
    assert.match(await playground.page.getByRole("alert").innerText(), /not stored/);
    const asked = playground.page.waitForEvent("dialog");
    await playground.page.close({ runBeforeUnload: true });
    await (await asked).dismiss();
    assert.equal(await playground.text("New"), TWICE);
  },
  {
    prepare: (context) =>
      context.addInitScript(
        "Object.defineProperty(window, 'localStorage', { get() { throw new Error('blocked'); } })",
      ),
  },
);

scenario("each tab reloads to its own draft", async (playground) => {
  await playground.compare(DOUBLE, TWICE);
  await playground.page.getByLabel("Title").fill("Doubling");
  const other = await playground.tab(`${site.url}#example=clamp`);
  await other.paste("New", TRUE);
  await playground.page.reload();
  assert.deepEqual(await playground.getTexts(), [DOUBLE, TWICE]);
  await title(playground, "Doubling");
});

scenario(
  "a link holds the code, the options and the view, and spares a draft",
  async (playground) => {
    await (await playground.option("Integers")).selectOption("Wrapping");
    await playground.verdict();
    await playground.mark("Old", 7).click();
    const shared = await playground.getTexts();
    await playground.button("Share").click();
    await playground.button("Copy link").click();
    await playground.button("Copied").waitFor();
    const link = await playground.page.evaluate(() => navigator.clipboard.readText());
    assert.ok(link.startsWith(`${site.url}#v1.`) && link.length < 2000, link);
    await playground.page.keyboard.press("Escape");
    await playground.compare(DOUBLE, THRICE);

    const other = await playground.tab(link);
    assert.deepEqual(await other.getTexts(), shared);
    assert.equal(await (await other.option("Integers")).inputValue(), "wrap");
    assert.equal(await other.mark("Old", 7).getAttribute("aria-current"), "true");
    await other.paste("New", TRUE);
    await other.page.reload();
    assert.equal((await other.getTexts())[1], TRUE);
    await other.open("Two tests in the wrong order, edited");
    assert.deepEqual(await other.getTexts(), [DOUBLE, THRICE]);
  },
  CLIPBOARD,
);

scenario("a link that is cut off says so, and the text stays", async (playground) => {
  await playground.compare(DOUBLE, THRICE);
  const link = await playground.link();
  await playground.visit(new URL(link).hash.slice(0, -20));
  assert.match(await playground.page.getByRole("alert").innerText(), /cut off/);
  assert.deepEqual(await playground.getTexts(), [DOUBLE, THRICE]);
  const other = await playground.tab(`${site.url}#example=no-such-thing`);
  assert.match(await other.page.getByRole("alert").innerText(), /no example named/);
});

scenario("markup that comes in a link stays text", async (playground) => {
  const markup = "<img src=x><b>bold</b>";
  await playground.compare(`int f(void) { return 0; } // ${markup}`, TRUE);
  await (await playground.option("Entry")).fill(markup);
  const other = await playground.tab(await playground.link());
  assert.equal(await other.verdict(), "error");
  await other.page.getByText(`Entry: ${markup}`).waitFor();
  assert.equal(await other.page.locator("main img[src], b:text-is('bold')").count(), 0);
});

scenario("two chosen files open as a draft, whatever their encoding", async (playground) => {
  const { page } = playground;
  const [old, next] = [`// é\n${DOUBLE}`, `// ü\n${TWICE}`];
  const file = (name: string, buffer: Buffer) => ({ name, buffer, mimeType: "text/plain" });
  await playground.button("Open").click();
  await page.getByLabel("Old file").setInputFiles(file("a.out", Buffer.from([127, 0, 0])));
  assert.match(await page.getByRole("alert").innerText(), /cannot be read as text/);
  await page.getByLabel("Old file").setInputFiles(file("a.c", Buffer.from(old, "latin1")));
  const wide = Buffer.from(`\ufeff${next.replace("\n", "\r\n")}`, "utf16le");
  await page.getByLabel("New file").setInputFiles(file("b.c", wide));
  await playground.button("Compare the files").click();
  assert.deepEqual(await playground.getTexts(), [old, next]);
  assert.equal(await playground.verdict(), "equivalent");
});

scenario("dropped files find their sides, and overwrite nothing", async (playground) => {
  await drop(playground.status, { "new.c": TWICE, "old.c": DOUBLE });
  await title(playground, "old.c → new.c");
  assert.deepEqual(await playground.getTexts(), [DOUBLE, TWICE]);
  await drop(playground.editor("New"), { "third.c": THRICE });
  await title(playground, "third.c");
  assert.deepEqual(await playground.getTexts(), [DOUBLE, THRICE]);
  await playground.open("old.c → new.c");
  assert.deepEqual(await playground.getTexts(), [DOUBLE, TWICE]);
});

scenario(
  "a pasted diff fills both sides, and one of several files can be chosen",
  async (playground) => {
    const paste = async (text: string): Promise<void> => {
      await playground.page.evaluate((text) => navigator.clipboard.writeText(text), text);
      await playground.editor("New").press("ControlOrMeta+v");
    };
    await paste(DIFF);
    assert.deepEqual(await playground.getTexts(), [DOUBLE, THRICE]);
    await paste(DIFF + DIFF.replaceAll("f.c", "g.c").replace(THRICE, TWICE));
    await playground.button("Compare g.c").click();
    assert.deepEqual(await playground.getTexts(), [DOUBLE, TWICE]);
  },
  CLIPBOARD,
);

scenario(
  "the result is copied as Markdown, and the report downloaded",
  async (playground) => {
    const { page } = playground;
    await playground.verdict();
    await playground.button("Share").click();
    await playground.button("Copy as Markdown").click();
    await playground.button("Copied").waitFor();
    const markdown = await page.evaluate(() => navigator.clipboard.readText());
    assert.match(markdown, /exactly when `age < 5`.*```lockstep\nint ticket/s);

    const download = page.waitForEvent("download");
    await playground.button("Download the report").click();
    const report = JSON.parse(await readFile(await (await download).path(), "utf8"));
    assert.deepEqual([report.verdict, report.regions.different], ["different", "age < 5"]);
  },
  CLIPBOARD,
);

scenario(
  "with no clipboard, the text is offered to copy by hand",
  async (playground) => {
    await playground.button("Share").click();
    await playground.button("Copy link").click();
    const offered = await playground.page.getByLabel("would not copy").inputValue();
    assert.equal(offered, `${site.url}#example=tickets`);
  },
  { prepare: (context) => context.addInitScript("delete Navigator.prototype.clipboard") },
);
