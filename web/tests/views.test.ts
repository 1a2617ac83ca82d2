// The views under the editors. Each is also checked with axe-core, in both themes.

import assert from "node:assert/strict";
import { execSync } from "node:child_process";
import { mkdtemp, readFile, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Download, Locator } from "playwright-core";
import { assertAccessible } from "./axe.ts";
import type { Playground } from "./playground.ts";
import { scenario } from "./scenario.ts";

const PHONE = { width: 360, height: 740 };

/** Opens a view once the check has ended. */
async function open(playground: Playground, name: string): Promise<Locator> {
  await playground.verdict();
  await playground.page.getByRole("tab", { name }).click();
  return playground.page.getByRole("tabpanel", { name });
}

/** Waits until the text of a part matches. */
function shows(part: Locator, text: string | RegExp): Promise<void> {
  return part.filter({ hasText: text }).first().waitFor();
}

function table(view: Locator, name: string): Locator {
  return view.getByRole("table", { name, exact: true });
}

/** Accessible, and no wider than the window. */
async function assertFit({ page }: Playground): Promise<void> {
  assert.equal(await page.evaluate("document.documentElement.scrollWidth > innerWidth"), false);
  await assertAccessible(page);
}

async function download(playground: Playground, button: string): Promise<Download> {
  const started = playground.page.waitForEvent("download");
  await playground.button(button).click();
  return started;
}

scenario(
  "only views with something to say have a tab, and keys move among them",
  async (playground) => {
    const tabs = playground.page.getByRole("tab");
    await playground.verdict();
    assert.deepEqual(await tabs.allTextContents(), ["Inputs", "Run", "Point", "Alignment"]);
    await tabs.first().press("ArrowLeft");
    await shows(playground.page.locator("[role=tab][aria-selected=true]:focus"), "Alignment");
    await playground.compare("int f() { return 1; }", "int f() { return }");
    await tabs.first().waitFor({ state: "detached" });
  },
);

scenario(
  "Edits: the cause is marked and can be undone, and Run draws the list",
  async (playground) => {
    const createSource = (start: string, test: string): string =>
      `struct node { int key; struct node *next; };\nint f(struct node *p) {\n  int found = ${start};\n` +
      `  for (; p; p = p->next)\n    if (${test}) found = 1;\n  return found;\n}`;
    await playground.compare(createSource("0", "p->key > 3"), createSource("1 - 1", "p->key >= 3"));
    const view = await open(playground, "Run");
    await shows(playground.card("Edits"), /New line 5.*just this cause.*1 other edit is proved/);
    await playground.page.locator(".new .edit.cause[style*='--line: 5']").waitFor();
    await view.getByRole("textbox", { name: "Input" }).fill("p->key = 1, p->next->key = 3");
    await playground.page.keyboard.press("Enter");
    const memory = view.getByRole("img", { name: "New memory" });
    await memory.locator(".arrow").waitFor();
    await playground.button(/^Jump to/).click();
    await shows(memory.locator(".target"), /3\s*p↓/);
    await assertFit(playground);
    await playground.button("Undo this edit").click();
    assert.equal(await playground.verdict(), "equivalent");
    assert.match(await playground.text("New"), /1 - 1.*key > 3/s);
  },
  { viewport: PHONE },
);

scenario(
  "Inputs: the number line runs the input that a click or a key chooses",
  async (playground) => {
    const view = await open(playground, "Inputs");
    await shows(table(view, "Regions"), /Different\s*age < 5/);
    const signs = [4, 5].map((age) => view.getByTitle(`age = ${age}`, { exact: true }));
    assert.deepEqual(await Promise.all(signs.map((sign) => sign.getAttribute("data-sign"))), [
      "≠",
      "=",
    ]);
    const trial = view.getByRole("group", { name: "The chosen input" });
    await signs[1]?.click();
    await shows(trial, "Same");
    await playground.page.keyboard.press("ArrowLeft");
    await shows(trial, "Different");
    await assertFit(playground);
    await playground.button("Step through this input").click();
    await shows(playground.page.getByRole("table", { name: "Variables" }), /age\s*4\s*4/);
  },
  { viewport: PHONE },
);

scenario(
  "Inputs: beyond two inputs the axes are chosen, and the rest are fixed",
  async (playground) => {
    const head = "int f(int a, int b, int c) { return";
    await playground.compare(`${head} a > 3 && c == 7; }`, `${head} 0; }`);
    const view = await open(playground, "Inputs");
    await view.getByRole("application", { name: "Plane of a and c" }).waitFor();
    await view.getByRole("combobox", { name: "Up" }).selectOption({ label: "b" });
    await view.getByRole("application", { name: "Plane of a and b" }).waitFor();
    const differing = view.locator("[data-sign='≠']");
    assert.ok((await differing.count()) > 0);
    await assertFit(playground);
    await view.getByRole("textbox", { name: "c" }).fill("8");
    await playground.page.keyboard.press("Enter");
    await differing.first().waitFor({ state: "detached" });
  },
);

scenario(
  "Inputs: a float has an axis, whose squares are run",
  async (playground) => {
    const view = await open(playground, "Inputs");
    await view.locator("[title='degrees = nan'][data-sign='≠']").waitFor();
    await view.locator("[data-sign='=']").nth(14).waitFor();
    assert.equal(await view.locator("[data-sign='=']").count(), 15);
    await view.getByRole("textbox", { name: "degrees" }).fill("36.6");
    await playground.page.keyboard.press("Enter");
    await view.locator(".chosen[title='degrees = 36.6'][data-sign='=']").waitFor();
    await assertFit(playground);
  },
  { fragment: "#example=nan", viewport: PHONE },
);

scenario(
  "Run: steps show arrays and output, part where they should, and travel in the link",
  async (playground) => {
    const code = (step: number): string =>
      `void f(int a[2]) {\n  puts("<b>");\n  a[1] += ${step};\n  printf("%d", a[1]);\n}`;
    await playground.compare(code(1), code(2));
    const view = await open(playground, "Run");
    const input = view.getByRole("textbox", { name: "Input" });
    await input.fill("b = 1");
    await input.press("Enter");
    await shows(view, "Cannot run");
    await input.fill("a = {5, 40}");
    await input.press("Enter");
    await shows(table(view, "Variables"), "40");
    await playground.button("Jump to where they first part").click();
    await shows(view, /They first part here.*41.*42/);
    await shows(table(view, "Variables"), /\[1\] ≠\s*41.*\[1\] ≠\s*42/);
    await playground.page.locator(".old .lit-line[style*='--line: 4']").waitFor();
    await assertFit(playground);
    await playground.button("Forward").press("End");
    await shows(view.getByRole("group", { name: "New output" }), /<b>\s*42/);
    await playground.page.keyboard.press("ArrowLeft");
    await shows(view, "Step 3 of 4");
    const other = await playground.tab(await playground.link());
    await shows(other.page.getByRole("tabpanel", { name: "Run" }), /Step 3 of 4.*41.*42/);
  },
  { viewport: PHONE },
);

scenario("Run: the gallery's examples show their memory and their output", async (playground) => {
  await playground.visit("#example=memset");
  const view = await open(playground, "Run");
  await playground.button("Jump to where they first part").click();
  await shows(table(view, "Variables"), /memory.*\[0\] ≠\s*0.*\[0\] ≠\s*-256/);
  await playground.visit("#example=printing");
  await shows(await open(playground, "Run"), "0 files");
  await playground.button("Last").click();
  await shows(view.getByRole("group", { name: "Old output" }), /0 files\n/);
  await shows(view.getByRole("group", { name: "New output" }), /0 file\n/);
});

scenario("Run: the downloaded C test shows the difference", async (playground) => {
  await playground.compare("int f(int n) { return n == 7; }", "int f(int n) { return 0; }");
  await shows(table(await open(playground, "Run"), "Variables"), "7");
  const cwd = await mkdtemp(join(tmpdir(), "lockstep-"));
  await (await download(playground, "Download as a C test")).saveAs(join(cwd, "test.c"));
  const printed = execSync("gcc test.c && ./a.out; echo $?", { cwd, encoding: "utf8" });
  await rm(cwd, { recursive: true });
  assert.equal(printed, "old: returns 1\nnew: returns 0\nThe versions differ.\n1\n");
});

scenario(
  "Point: sub-states are plotted, domains compared, and the fixpoint stepped",
  async (playground) => {
    const view = await open(playground, "Point");
    await view.getByRole("img", { name: "Plot of t′ against t" }).waitFor();
    await shows(table(view, "Sub-states"), "t′ = 7·t");
    await assertFit(playground);

    await playground.button("Compare domains").click();
    await shows(view.locator(".title"), /Octagons.*Gives no proof/);
    await shows(view.locator(".title"), /Polyhedra.*Proves equal outcomes/);
    await assertFit(playground);

    await playground.button("Watch it settle").click();
    for (const operation of ["Enter.", "First guess.", "Join."]) {
      await shows(view.locator(".callout"), operation);
      await playground.button("Forward").click();
    }
    await shows(view.locator(".callout"), "Widen.");
    await shows(
      table(view, "Sub-states of the step"),
      /The guess so far.*What arrives.*After this step/,
    );
    await assertFit(playground);
    await playground.button("Last").click();
    await shows(view.locator(".callout"), "Stable.");
  },
  { fragment: "#example=units", viewport: PHONE },
);

scenario(
  "Alignment: the search shows what it chose and rejected, beside the correlating program",
  async (playground) => {
    const view = await open(playground, "Alignment");
    await shows(table(view, "Ways to go on"), /Chosen\s*1 iteration of the new alone.*Rejected/);
    assert.ok((await view.locator("svg .rejected").count()) > 0);
    await assertFit(playground);
    await playground.button("Correlating program").click();
    await shows(view, /correlation point.*wait_new/s);
    await assertFit(playground);
  },
  { fragment: "#example=extra-loop", viewport: PHONE },
);

scenario(
  "Inputs: a square that no region decides is run",
  async (playground) => {
    const view = await open(playground, "Inputs");
    await shows(table(view, "Regions"), "Not decided");
    await view.locator("[title='files = 0'][data-sign='≠']").waitFor();
    await view.getByText("Squares that were run").click();
    await shows(table(view, "Inputs that were run"), /files = 0\s*≠Different/);
    await assertFit(playground);
  },
  { fragment: "#example=printing" },
);

scenario(
  "Point: a pointer in doubt is not plotted, and a proof that may not finish says so in Calls",
  async (playground) => {
    const source = (size: number): string =>
      `#include <stdlib.h>\nint f(int n) {\n  int *first = malloc(${size});\n  *first = n;\n  return *first;\n}\n`;
    await playground.compare(source(4), source(8));
    const view = await open(playground, "Point");
    await shows(table(view, "Sub-states"), "May differ in first");
    assert.equal(await view.locator("svg").count(), 0);
    await playground.visit("#example=collatz");
    await shows(await open(playground, "Calls"), "Equivalent whenever both finish");
  },
);

scenario(
  "Calls: each function has its own status and summary",
  async (playground) => {
    const view = await open(playground, "Calls");
    const detail = view.getByRole("group", { name: "The chosen function" });
    await playground.button("ferry_fare: Different").press("Enter");
    await shows(detail, "car == 170");
    await playground.button("deck: Cause").press("Enter");
    await shows(detail, /height == 210\s*returns 1\s*returns 2/);
    await shows(table(view, "Functions"), /ferry_fare\s*≠Different exactly when car == 170.*deck/);
    await shows(table(view, "Functions"), /exactly when height == 210\s*2 old paths and 2 new/);
    await view.getByText("What each version of deck does").click();
    await shows(table(view, "Old paths"), /height <= 210\s*returns 1\s*height > 210\s*returns 2/);
    await shows(table(view, "New paths"), /height < 210\s*returns 1\s*height >= 210\s*returns 2/);
    await assertFit(playground);
    await playground.visit("#example=refine");
    await shows(await open(playground, "Calls"), "Looked inside distance");
  },
  { fragment: "#example=ripple", viewport: PHONE },
);

scenario(
  "Proof: it is told in words, and its certificate downloads",
  async (playground) => {
    const view = await open(playground, "Proof");
    const certificate = await download(playground, "Download the certificate");
    assert.equal(certificate.suggestedFilename(), "proof.smt2");
    assert.match(await readFile(await certificate.path(), "utf8"), /\(check-sat\)/);
    await shows(view.getByRole("listitem"), "lap′ = lap + 1");
    await assertFit(playground);
  },
  { fragment: "#example=one-apart", viewport: PHONE },
);

scenario(
  "Proof: it opens by itself when induction has decided",
  async (playground) => {
    const view = playground.page.getByRole("tabpanel", { name: "Proof" });
    await shows(view.getByRole("listitem"), /matches two of the old loop.*grams′ = grams/);
  },
  { fragment: "#example=unrolled" },
);
