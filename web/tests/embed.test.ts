// <lockstep-diff> in a page of another origin.

import assert from "node:assert/strict";
import { readFile, writeFile } from "node:fs/promises";
import { join, resolve } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import type { Page } from "playwright-core";
import { createTemporaryDirectory, embedIn, host, newPage, pageOf, SCRIPT, site } from "./hosts.ts";
import { below, COLLATZ, TRUE } from "./pairs.ts";

const element = (oldText: string, newText: string, attributes = ""): string =>
  `<lockstep-diff old="${oldText}" new="${newText}" ${attributes}></lockstep-diff>`;

const HOSTILE_CSS = `
  html { font-size: 3px }
  * { color: red !important; font: italic 40px/3 cursive !important; letter-spacing: 1em !important;
      text-transform: uppercase !important; white-space: nowrap !important; --ink: red; --gap: 9em }
  div, button, a, span, .cm-editor, .lockstep { display: none !important }
  main { margin-top: 3000px }`;

/** The policy that the manual gives, with nothing else allowed but the host's own sheet. */
async function getDocumentedPolicy(): Promise<string> {
  const [policy] = (await readFile("docs/embedding.md", "utf8")).match(/^script-src .*$/m) ?? [""];
  const origin = new URL(site.url).origin;
  return `default-src 'none'; style-src 'self'; ${policy.replaceAll("SITE", origin)}`;
}

function recordRequests(page: Page): string[] {
  const names: string[] = [];
  page.on("request", (request) => {
    if (request.url().startsWith(site.url)) names.push(request.url().slice(site.url.length));
  });
  return names;
}

test("twenty embeds load late, share one worker, and ignore hostile CSS, under the CSP", async (t) => {
  const embeds = Array.from({ length: 20 }, (_, index) => element(below(0), below(index % 2)));
  const body = `<link rel="stylesheet" href="host.css">${SCRIPT}<main>${embeds.join("")}</main>
    <p class="lockstep sign">Outside</p>`;
  const headers = { "Content-Security-Policy": await getDocumentedPolicy() };
  const page = await newPage(t);
  const [requests, violations] = [recordRequests(page), [] as string[]];
  page.on(
    "console",
    (message) => message.text().includes("Content Security") && violations.push(message.text()),
  );
  let workers = 0;
  page.on("worker", (worker) => {
    workers += 1;
    worker.on("close", () => workers--);
  });
  await page.goto(await host(t, { ...pageOf(body, { "host.css": HOSTILE_CSS }), headers }));

  await page.locator("lockstep-diff[data-state=waiting]").nth(19).waitFor();
  await page.waitForLoadState("networkidle");
  assert.deepEqual(requests, ["embed.js"]);
  assert((await readFile("dist/embed.js")).length < 15_000);

  for (let index = 0; index < 20; index++) {
    await embedIn(page, index).waitForVerdict(index % 2 ? "different" : "equivalent");
  }
  // Typing over a selection makes Chromium itself try an inline style, which the editor discards.
  assert.deepEqual(violations, []);
  await embedIn(page, 19).type("New", "int f(int n) { return unknown; }");
  await embedIn(page, 19).waitForVerdict("error");
  const viaApi = await page.evaluate(
    `import("${site.url}lockstep.js").then(({ check }) => check("${below(1)}", "${below(1)}"))`,
  );
  assert.equal((viaApi as { verdict: string }).verdict, "equivalent");
  assert.equal(workers, 1);
  const modules = requests.filter((name) => /\.wasm$|^element/.test(name));
  assert.equal(modules.length, 3, modules.join());

  const reset = embedIn(page).element.getByRole("button", { name: "Reset" });
  const look = await reset.evaluate((button) => {
    const { color, fontSize, fontStyle, letterSpacing, textTransform } = getComputedStyle(button);
    return { color, size: Number.parseFloat(fontSize), fontStyle, letterSpacing, textTransform };
  });
  assert(look.size >= 12 && look.size <= 16 && look.color !== "rgb(255, 0, 0)");
  assert.deepEqual(
    [look.fontStyle, look.letterSpacing, look.textTransform],
    ["normal", "normal", "none"],
  );
  const sheets = "document.styleSheets.length + document.adoptedStyleSheets.length";
  assert.equal(await page.evaluate(sheets), 1);
});

test("code comes from children, URLs, a block or an example, and an error is shown", async (t) => {
  const page = await newPage(t);
  const body = `${SCRIPT}
    <lockstep-diff assume="n != 1">
      <pre slot="old">
        int f(int n) {
          return n &lt; 1;
        }</pre>
      <script slot="new" type="text/plain">int f(int n) { return n < 2; }</script>
    </lockstep-diff>
    <lockstep-diff old-src="old.c" new="${below(2)}"></lockstep-diff>
    <pre><code class="language-lockstep">//! ints: wrap\n-${below(1)}\n+${below(1)}</code></pre>
    <lockstep-diff example="tickets" view="run"></lockstep-diff>
    <lockstep-diff old-src="absent.c" new="${below(2)}"></lockstep-diff>
    ${element(below(1), below(1), 'engine="quick"')}`;
  await page.goto(await host(t, pageOf(body, { "old.c": below(1) })));
  for (const [index, verdict] of ["equivalent", "different", "equivalent", "different"].entries()) {
    await embedIn(page, index).waitForVerdict(verdict);
  }
  const lines = await embedIn(page).editor("Old").locator(".cm-line").allTextContents();
  assert.deepEqual(lines, ["int f(int n) {", "  return n < 1;", "}"]);
  await embedIn(page, 3).element.getByRole("tab", { name: "Run", selected: true }).waitFor();
  for (const [index, message] of [
    [4, /absent\.c cannot be fetched: its status is 404/],
    [5, /engine cannot be quick/],
  ] as const) {
    const { element } = embedIn(page, index);
    await embedIn(page, index).waitForAttribute("data-state", "failed");
    assert.match(await element.getByRole("alert").innerText(), message);
    assert.match(await element.locator("pre").last().innerText(), /int f/);
  }
});

test("an edit gives an event, keeps its keys, reaches the playground and is reset", async (t) => {
  const page = await newPage(t);
  const listeners = `<script>
    var events = [];
    addEventListener("verdict", (event) => events.push(event.detail.verdict));
    for (const type of ["keydown", "keypress", "keyup"]) document.addEventListener(type, () => events.push(type));
  </script>`;
  await page.goto(
    await host(t, SCRIPT + listeners + element(below(1), below(2), 'readonly="old"')),
  );
  const embed = embedIn(page);
  await embed.waitForVerdict("different");
  await embed.editor("Old").pressSequentially("x");
  await embed.type("New", below(1));
  await embed.editor("New").press("ArrowLeft");
  await embed.waitForVerdict("equivalent");
  assert.deepEqual(await page.evaluate("events"), ["different", "equivalent"]);
  assert.equal(await page.evaluate("localStorage.length + sessionStorage.length"), 0);

  // Neither a move nor another option loses the edit.
  await embed.element.evaluate((element) => {
    document.body.prepend(element);
    element.setAttribute("ints", "wrap");
  });
  await embed.waitForVerdict("equivalent");
  const opened = page.context().waitForEvent("page");
  await embed.element.getByRole("link", { name: "Open in playground" }).click();
  const playground = await opened;
  assert(playground.url().startsWith(`${site.url}#v1.`));
  await playground.getByRole("textbox", { name: "New version" }).getByText(below(1)).waitFor();
  await playground.close();

  await embed.element.getByRole("button", { name: "Reset" }).click();
  await embed.waitForVerdict("different");
});

test("remembered edits come back, but never over code that the author has changed", async (t) => {
  const page = await newPage(t);
  const classic = SCRIPT.replace('type="module"', "defer");
  await page.goto(await host(t, classic + element(below(1), below(2), 'remember="one"')));
  await embedIn(page).waitForVerdict("different");
  await embedIn(page).type("New", below(1));
  await embedIn(page).waitForVerdict("equivalent");
  const original = JSON.stringify({ versions: { old: below(1), new: below(2) } });
  const stored = JSON.parse(await page.evaluate<string>("localStorage['lockstep-diff.one']"));
  assert.deepEqual(stored, { format: 1, original, old: below(1), new: below(1) });
  await page.reload();
  await embedIn(page).waitForVerdict("equivalent");
  await embedIn(page).element.evaluate(
    (element, text) => element.setAttribute("new", text),
    below(3),
  );
  await embedIn(page).waitForVerdict("different");
  assert.equal(await embedIn(page).editor("New").innerText(), below(3));
});

test("the theme follows the host, a slow embed starves no other, and a quiz emits nothing", async (t) => {
  const page = await newPage(t);
  const quick = [element(below(1), below(2), 'mode="quiz"'), element(below(1), below(2))];
  await page.goto(
    await host(t, SCRIPT + element(COLLATZ, TRUE, 'timeout="3600"') + quick.join("")),
  );
  await embedIn(page).waitForAttribute("data-state", "ready");
  await embedIn(page, 1).waitForAttribute("data-state", "ready");
  await embedIn(page, 2).waitForVerdict("different");
  assert.equal(await page.locator("lockstep-diff[data-verdict]").count(), 1);

  const stage = (scheme: string): Promise<void> =>
    embedIn(page, 2).element.locator(`.stage[style*=${scheme}]`).waitFor();
  await stage("light");
  await page.evaluate("document.body.style.color = 'oklch(0.9 0.02 250)'");
  await stage("dark");
  await embedIn(page, 2).element.evaluate((element) => element.setAttribute("theme", "light"));
  await stage("light");
});

test("an element.js from before an upgrade is fetched again", async (t) => {
  const page = await newPage(t);
  const current = await readFile("dist/element.js", "utf8");
  const body = current.replace(/engine-\w+\.wasm/g, "engine-gone.wasm");
  const headers = { "Access-Control-Allow-Origin": "*", "Content-Type": "text/javascript" };
  await page.route(`${site.url}element.js`, (route) => route.fulfill({ body, headers }));
  await page.goto(await host(t, SCRIPT + element(below(1), below(2))));
  await embedIn(page).waitForVerdict("different");
});

test("where Lockstep cannot load, the code stays and a message says why", async (t) => {
  const pair = element(below(1), below(2));
  const file = join(await createTemporaryDirectory(t), "page.html");
  const script = `<script defer src="${pathToFileURL(resolve("dist/embed.js"))}"></script>`;
  await writeFile(file, script + pair);
  const headers = { "Content-Security-Policy": `script-src ${site.url}` };
  const page = await newPage(t);
  for (const [url, message] of [
    [pathToFileURL(file).href, /opened as a file/],
    [await host(t, { ...pageOf(SCRIPT + pair), headers }), /Content-Security-Policy/],
  ] as const) {
    await page.goto(url);
    assert.match(await page.getByRole("alert").innerText(), message);
    assert.deepEqual(await page.locator("pre").allInnerTexts(), [below(1), below(2)]);
  }
});

test("the element fills a flex container, a table cell or a float, and never overflows", async (t) => {
  const pair = element(below(1), `${below(2)} /* ${"long ".repeat(60)} */`);
  const parents = [
    `<div style="display: flex">${pair}</div>`,
    `<div style="display: flex; flex-direction: column; align-items: center">${pair}</div>`,
    `<table><tr><td>${pair}</td></tr></table>`,
    `<div style="float: left">${pair}</div>`,
  ];
  const page = await newPage(t);
  await page.goto(await host(t, SCRIPT + parents.join("")));
  for (const width of [1000, 360]) {
    await page.setViewportSize({ width, height: 800 });
    for (const [index, parent] of parents.entries()) {
      await embedIn(page, index).waitForVerdict("different");
      const box = await embedIn(page, index).element.locator(".stage").boundingBox();
      assert(
        box && box.width > width - 40 && box.x + box.width <= width,
        `${box?.width} ${parent}`,
      );
    }
  }
});

test("Try again loads every element whose download failed", async (t) => {
  const page = await newPage(t);
  const files = pageOf(
    `${SCRIPT}${element(below(1), below(2))}
    <lockstep-diff old-src="old.c" new="${below(1)}"></lockstep-diff>`,
    { "old.c": below(1) },
  );
  await page.route("**/engine-*.wasm", (route) => route.abort());
  await page.route("**/old.c", (route) => route.abort());
  await page.goto(await host(t, files));
  await embedIn(page, 1).waitForAttribute("data-state", "failed");
  await page.unroute("**/engine-*.wasm");
  await embedIn(page).element.getByRole("button", { name: "Try again" }).click();
  await embedIn(page).waitForVerdict("different");
  await embedIn(page, 1).element.getByText("old.c cannot be fetched").waitFor();
  await page.unroute("**/old.c");
  await page.getByRole("button", { name: "Try again" }).click();
  await embedIn(page, 1).waitForVerdict("equivalent");
});

test("an exercise tells its host whether it is solved, whatever the verdict", async (t) => {
  const page = await newPage(t);
  const listener = `<script>
    var results = [];
    addEventListener("verdict", ({ detail, target }) => results.push([detail.verdict, target.dataset.solved]));
  </script>`;
  await page.goto(
    await host(t, SCRIPT + listener + element(below(1), below(2), 'mode="exercise"')),
  );
  const embed = embedIn(page);
  await embed.waitForAttribute("data-solved", "false");
  await embed.type("New", "int f(int n) { __builtin_assume(n == 0); return 1; }");
  await embed.waitForVerdict("equivalent");
  await embed.type("New", below(1));
  await embed.waitForAttribute("data-solved", "true");
  assert.deepEqual(await page.evaluate("results"), [
    ["different", "false"],
    ["equivalent", "false"],
    ["equivalent", "true"],
  ]);
});

test("an exercise restores its answer after a reload or a Reset, and reports a failed save", async (t) => {
  const page = await newPage(t);
  const modes = ['mode="exercise" readonly', ""];
  await page.goto(
    await host(t, SCRIPT + modes.map((mode) => element(below(1), below(2), mode)).join("")),
  );
  const embed = embedIn(page);
  await embed.waitForVerdict("different");
  await embed.type("New", below(1));
  await embed.waitForVerdict("equivalent");
  for (const _ of [1, 2]) {
    await page.reload();
    await embedIn(page, 1).waitForVerdict("different");
    await embed.waitForAttribute("data-solved", "true");
  }
  await embed.element.getByRole("button", { name: "Reset" }).click();
  await embed.waitForVerdict("different");
  await embed.element.getByRole("button", { name: "Undo reset" }).click();
  await embed.waitForVerdict("equivalent");
  await page.evaluate("Storage.prototype.setItem = () => { throw new Error('full'); }; 0");
  await embed.type("New", below(3));
  await embed.element.getByRole("alert").filter({ hasText: "Not saved" }).waitFor();
});
