// Grading a class, and a lesson from its making to a student's return.

import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import { strFromU8, strToU8, unzipSync, zipSync } from "fflate";
import type { Page } from "playwright-core";
import { assertAccessible } from "./axe.ts";
import { Playground } from "./playground.ts";
import { scenario, site } from "./scenario.ts";

/** A program that reads `n` and runs `statement`. */
const createProgram = (statement: string): string =>
  `#include <stdio.h>\nint main(void) { int n; if (scanf("%d", &n) != 1) return 1; ${statement} }`;
const REFERENCE = createProgram('puts(n < 0 ? "-" : "+");');
const OFF_BY_ONE = createProgram('puts(n <= 0 ? "-" : "+");');
const CORRECT = createProgram('if (n >= 0) puts("+"); else puts("-");');

/** What users' browsers hold. Never edit it: add a sample for each new version. */
const SESSION_VERSION_1 = {
  id: "1",
  reference: { path: "reference.c", source: "int f(void) { return 1; }" },
  submissions: [
    { path: "a/ex1.c", source: "int f(void) { return 2; }" },
    { path: "b/ex1.c", error: "cannot read b/ex1.c: invalid zip data" },
    { path: "a/ex2.c", source: "" },
  ],
  pathFilter: "ex1",
  options: { timeout: 10, ints: "c", entry: null, assume: [] },
};

function createUpload(
  name: string,
  contents: string | Uint8Array,
): { name: string; mimeType: string; buffer: Buffer } {
  return { name, mimeType: "application/octet-stream", buffer: Buffer.from(contents) };
}

function createZip(files: Record<string, string>): Uint8Array {
  return zipSync(
    Object.fromEntries(Object.entries(files).map(([name, text]) => [name, strToU8(text)])),
  );
}

async function clickDownload(page: Page, name: string): Promise<Buffer> {
  const [download] = await Promise.all([
    page.waitForEvent("download"),
    page.getByRole("button", { name }).click(),
  ]);
  return readFile(await download.path());
}

function readZip(bytes: Uint8Array): Record<string, string> {
  return Object.fromEntries(
    Object.entries(unzipSync(bytes)).map(([name, data]) => [name, strFromU8(data)]),
  );
}

scenario(
  "a class is graded from a zip, and its table survives a reload",
  async (playground) => {
    const { page } = playground;
    const listColumn = (number: number): Promise<string[]> =>
      page.locator(`#rows td:nth-child(${number})`).allTextContents();
    const tooMany = Object.fromEntries(
      Array.from({ length: 5001 }, (_, index) => [`${index}.c`, ""]),
    );
    await page.locator("#archive").setInputFiles(createUpload("class.zip", createZip(tooMany)));
    await page.getByRole("alert").getByText("limit of 5000").waitFor();

    const archive = createZip({
      "=<img src=x>.c": OFF_BY_ONE,
      "bo/sign.c": OFF_BY_ONE.replace("n <= 0", "n < 1"),
      "cy.c": CORRECT,
      "di.c": createProgram('printf(n < 0 ? "-" : "+");'),
      "ed.c": "int main(",
      "fay.c": " ".repeat(3 << 20),
      "__MACOSX/._cy.c": "\0",
    });
    await page.locator("#reference").setInputFiles(createUpload("reference.c", REFERENCE));
    await page.locator("#archive").setInputFiles(createUpload("class.zip", archive));
    const summary =
      "Graded 6 submissions against reference.c: 1 equivalent, 3 different, 0 unknown, 2 error.";
    await page.getByText(summary).waitFor();
    await page.reload();
    await page.getByText(summary).waitFor();
    assert.deepEqual(await listColumn(3), ["0", "0", "", "1", "", ""]);
    assert.match(await page.locator("#groups li").last().innerText(), /Only white space differs/);
    await assertAccessible(page);
    const csv = String(await clickDownload(page, "Download CSV"));
    assert.match(csv, /^'=<img src=x>\.c,different,0,/m);
    assert.equal(readZip(await clickDownload(page, "Download tests"))["001.out"], "+\n");

    await page.getByLabel("Show").selectOption("Group 0");
    await playground.button("Submission").click();
    assert.deepEqual(await listColumn(1), ["bo/sign.c", "=<img src=x>.c"]);
    const [tab] = await Promise.all([
      page.context().waitForEvent("page"),
      playground.button("bo/sign.c").click(),
    ]);
    assert.equal(await new Playground(tab).verdict(), "different");
    assert.match(await new Playground(tab).text("New"), /n < 1/);

    // A session with no result is resumed.
    await page.evaluate(`new Promise((resolve) => {
      indexedDB.open("lockstep.grading").onsuccess = ({ target }) => {
        const transaction = target.result.transaction("entries", "readwrite");
        transaction.objectStore("entries").put(${JSON.stringify(SESSION_VERSION_1)}, "session.1");
        transaction.oncomplete = () => resolve();
      };
    })`);
    await page.reload();
    await page
      .getByText("Graded 2 submissions against reference.c: 0 equivalent, 1 different")
      .waitFor();
  },
  { fragment: "grade.html" },
);

scenario("a lesson is made, presented, answered by a student and graded", async (teacher) => {
  const { page } = teacher;
  await teacher.button("New").click();
  await teacher.compare(REFERENCE, OFF_BY_ONE);
  await (await teacher.option("Reference")).check();
  await page.getByRole("textbox", { name: "Title" }).fill("Signs");
  await teacher.button("New").click();
  await teacher.compare("int f(int n) { return n / 2; }", "int f(int n) { return n >> 1; }");
  await teacher.button("Lessons").click();
  await teacher.button("New lesson").click();
  await page.getByLabel("Lesson title").fill("Week 1");
  await teacher.button("Add “Signs”").click();
  await teacher.button("Add “My pair”").click();
  const [first, second] = [1, 2].map((number) =>
    page.getByRole("group", { name: `Pair ${number}` }),
  );
  await first.getByLabel("Opens as").selectOption("An exercise");
  await second.getByLabel("Opens as").selectOption("A quiz");
  await second.getByLabel("Notes").fill("Negative numbers round down.");
  await second.getByRole("button", { name: "Move up" }).click();
  const file = String(await clickDownload(page, "Export as a file"));
  assert.match(
    file,
    /^# Week 1\n.*## My pair\n\nNegative.*mode: quiz.*## Signs\n.*mode: assignment/s,
  );
  await page
    .getByLabel("Import a file")
    .setInputFiles(createUpload("lesson.md", file.replace("Week 1", "Week 2")));
  await page.getByRole("option", { name: "Week 2", selected: true }).waitFor({ state: "attached" });
  await page.getByRole("img", { name: "QR code of the link" }).waitFor();
  await assertAccessible(page);
  const link = await page.getByRole("textbox", { name: "Link", exact: true }).inputValue();

  await teacher.button("Present the lesson").click();
  await page.getByText("1 of 2").waitFor();
  await page.keyboard.press("n");
  await page.getByRole("heading", { name: "Signs" }).waitFor();
  await page.keyboard.press("p");
  await teacher.card("Quiz").waitFor();
  await teacher.verdict();
  assert.doesNotMatch((await page.locator("body").textContent()) ?? "", /round down|differs:/);

  await page.evaluate("localStorage.clear(); sessionStorage.clear()");
  const student = await teacher.tab(link);
  await student.button("2. Signs exercise").click();
  await student.status.getByText(/"0.*the reference prints/).waitFor();
  assert.doesNotMatch((await student.page.locator("body").textContent()) ?? "", /n < 0/);
  await student.paste("New", CORRECT);
  await student.page.getByText("1 of 1 exercise solved").waitFor();
  await student.page.close();

  const returned = await teacher.tab(link);
  await returned.button("2. Signs solved").click();
  assert.equal(await returned.label(), "Solved");
  assert.deepEqual(
    [await returned.editor("Old").count(), await returned.text("New")],
    [0, CORRECT],
  );
  const answers = await clickDownload(returned.page, "Download my answers");
  assert.deepEqual(readZip(answers), { "02-signs.c": CORRECT });

  await page.goto(`${site.url}grade.html`);
  await page.locator("#reference").setInputFiles(createUpload("reference.c", REFERENCE));
  await page.locator("#archive").setInputFiles(createUpload("answers.zip", answers));
  await page.getByText("Graded 1 submission against reference.c: 1 equivalent").waitFor();
});
