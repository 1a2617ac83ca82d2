// Presentation, quiz and exercise, each opened from a link as a class would.

import assert from "node:assert/strict";
import jsQR from "jsqr";
import type { Locator } from "playwright-core";
import type { Playground } from "./playground.ts";
import { scenario } from "./scenario.ts";

const SIGN = "int sign(int n) { return n > 0 ? 1 : n < 0 ? -1 : 0; }";
const signOf = (body: string): string => `int sign(int n) { ${body} }`;

/** Reads a QR code from its pixels on the screen. */
async function scan(code: Locator): Promise<string | undefined> {
  const picture = [...(await code.screenshot())];
  const { width, height, pixels } = await code.page().evaluate(async (bytes) => {
    const image = await createImageBitmap(new Blob([new Uint8Array(bytes)]));
    const { width, height } = image;
    const canvas = new OffscreenCanvas(width, height).getContext("2d");
    canvas?.drawImage(image, 0, 0);
    return { width, height, pixels: canvas?.getImageData(0, 0, width, height).data };
  }, picture);
  return jsQR(new Uint8ClampedArray(pixels ?? []), width, height)?.data;
}

async function tryInput(playground: Playground, input: string, answer: RegExp): Promise<void> {
  await playground.page.getByLabel("find an input").fill(input);
  await playground.button("Try it").click();
  await playground.card("Quiz").getByText(answer).waitFor();
}

scenario("a quiz shows nothing of the answer until the class has guessed", async (teacher) => {
  const student = await teacher.tab(await teacher.link("A quiz"));
  assert.equal(await student.verdict(), null);
  assert.doesNotMatch(await student.page.locator("main").innerText(), /age < 5:|returns|children/);
  assert.equal(await student.page.locator(".mark, .results *").count(), 0);
  await student.button("Equivalent").click();
  assert.equal(await student.verdict(), "different");
  await student.page.getByText("You guessed equivalent, but they differ.").waitFor();
  await student.button("Hide the answer").click();
  assert.equal(await student.verdict(), null);
});

scenario("a quiz ends when an input that differs is found", async (playground) => {
  await playground.button("Quiz").click();
  await tryInput(playground, "height = 3", /height/);
  assert.equal(await playground.button("Show the answer").count(), 0);
  await tryInput(playground, "age = 40", /12/);
  assert.equal(await playground.verdict(), null);
  await playground.button("Show the answer").waitFor();
  await tryInput(playground, "age = 3", /You found an input/);
  assert.equal(await playground.verdict(), "different");
  await playground.button("Next example").click();
  assert.equal(await playground.verdict(), null);
});

scenario("neither a reload nor the gallery gives a presented quiz away", async (playground) => {
  const { page } = playground;
  await playground.button("Present").click();
  await playground.button("Quiz").click();
  await page.keyboard.press("n");
  await page.waitForURL(/#example=/);
  await page.reload();
  assert.equal(await playground.verdict(), null);
  await page.getByRole("group", { name: "Presentation" }).waitFor();
  await page.keyboard.press("e");
  await page.getByRole("dialog").getByRole("listitem").first().waitFor();
  assert.equal(await page.getByRole("dialog").locator("[aria-current]").count(), 0);
});

scenario(
  "a projector shows whole lines, and the variables while the class steps",
  async (playground) => {
    const { page } = playground;
    await playground.button("Present").click();
    await page.getByRole("tab", { name: "Run" }).click();
    await page.getByText(/^Step 1 of/).waitFor();
    await page.keyboard.press("ArrowRight");
    await page.getByText(/^Step 2 of/).waitFor();
    const lastRow = await page
      .getByRole("tabpanel", { name: "Run" })
      .locator("tr")
      .last()
      .boundingBox();
    const bar = await page.getByRole("group", { name: "Presentation" }).boundingBox();
    assert.ok(lastRow && bar && lastRow.y + lastRow.height < bar.y);
    const isCut = (element: Element): boolean => element.scrollWidth > element.clientWidth;
    assert.equal(await page.locator(".new .cm-scroller").evaluate(isCut), false);
  },
  { fragment: "#example=unswitch", viewport: { width: 1280, height: 720 } },
);

scenario("an exercise is passed by a right answer, and by no way round", async (teacher) => {
  await teacher.compare(SIGN, signOf("return n > 0;"));
  const student = await teacher.tab(await teacher.link("An exercise"));
  assert.equal(await student.label(), "Not yet");
  await student.paste("Old", "int sign;");
  assert.equal(await student.text("Old"), SIGN);
  assert.equal(await student.button("Swap sides").count(), 0);
  assert.ok(await (await student.option("Assumptions")).isDisabled());

  for (const [body, reason] of [
    ["__builtin_assume(n >= 0); return n > 0;", /makes an assumption/],
    ["if (n < 0) return 2147483647 - n; return n > 0;", /overflows at line 1/],
    ["while (n < 0) {} return n > 0;", /never finishes/],
  ] as const) {
    await student.paste("New", signOf(body));
    assert.equal(await student.label(), "Not yet", body);
    assert.match(await student.status.innerText(), reason);
  }
  await student.paste("New", signOf("return (n > 0) - (n < 0);"));
  assert.equal(await student.label(), "Solved");
  await student.page.reload();
  assert.equal(await student.label(), "Solved");
  assert.equal(await student.button(/^(Exercise|Quiz)$/).count(), 0);
  await student.button("Share").click();
  await student.button("Copy link").waitFor();
  assert.equal(await student.page.getByRole("radio").count(), 0);
});

scenario("a presentation has large type, steps by key, and shows its link", async (teacher) => {
  const size = (playground: Playground): Promise<number> =>
    playground
      .editor("Old")
      .evaluate((editor) => Number.parseFloat(getComputedStyle(editor).fontSize));
  const talk = await teacher.tab(await teacher.link("for a projector"));
  const { page } = talk;
  await talk.verdict();
  assert.ok((await size(talk)) > 1.15 * (await size(teacher)));
  assert.equal(await talk.button("Share").count(), 0);

  const lit = (playground: Playground, line: number): Promise<void> =>
    playground.page.locator(`.old .lit-line[style="--line: ${line};"]`).waitFor();
  for (const [key, line] of [
    ["ArrowRight", 2],
    ["PageDown", 3],
    ["ArrowRight", 4],
    ["ArrowLeft", 3],
  ] as const) {
    await page.keyboard.press(key);
    await lit(talk, line);
  }
  await page.keyboard.press("q");
  const link = await scan(page.getByRole("img", { name: "QR code" }));
  assert.equal(link, await page.getByRole("textbox", { name: "Link" }).inputValue());
  const phone = await talk.tab(link ?? "");
  await lit(phone, 3);
  await phone.button("Share").waitFor();

  await page.keyboard.press("Escape");
  await page.getByRole("dialog").waitFor({ state: "detached" });
  await page.keyboard.press("Escape");
  await talk.button("Share").waitFor();
});

scenario(
  "a presented quiz stays on for a draft, a new pair and a diff",
  async (playground) => {
    const { page } = playground;
    await playground.compare(SIGN, signOf("return n > 0;"));
    await playground.page.getByLabel("Title").fill("Signs");
    await playground.open("A safe tidy-up");
    await playground.button("Quiz").click();
    await playground.button("New").click();
    assert.equal(await playground.verdict(), null);
    await playground.button("Present").click();
    await page.keyboard.press("e");
    await page.getByRole("dialog").getByText("Signs", { exact: true }).click();
    assert.equal(await playground.verdict(), null);
    await page.reload();
    assert.equal(await playground.verdict(), null);
    await page.evaluate(
      (diff) => navigator.clipboard.writeText(diff),
      `@@ -1 +1 @@\n-${SIGN}\n+${signOf("return 77;")}\n`,
    );
    await playground.editor("New").press("ControlOrMeta+v");
    await playground.editor("New").getByText("77").waitFor();
    assert.equal(await playground.verdict(), null);
  },
  { permissions: ["clipboard-read", "clipboard-write"] },
);

scenario("the gallery shows no conclusion after a guess", async (playground) => {
  await playground.button("Quiz").click();
  await playground.button("Different").click();
  await playground.button("Examples").click();
  const gallery = playground.page.getByRole("dialog");
  await gallery.getByText("A safe tidy-up").waitFor();
  assert.doesNotMatch(await gallery.innerText(), /Lockstep proves/);
});

scenario(
  "a quiz on two functions takes an input for either, and favours neither",
  async (playground) => {
    const formatFile = (floor: number, ceiling: number): string =>
      `int low(int a) { return a > ${floor} + 0; }\nint high(int b) { return b < ${ceiling}; }`;
    const getPlaceholder = async (floor: number, ceiling: number): Promise<string | null> => {
      await playground.compare(formatFile(1, 9), formatFile(floor, ceiling));
      await playground.verdict();
      return playground.page.getByLabel("find an input").getAttribute("placeholder");
    };
    await playground.button("Quiz").click();
    assert.equal(await getPlaceholder(1, 8), await getPlaceholder(2, 9));
    await getPlaceholder(2, 8);
    await tryInput(playground, "b = 8", /You found an input/);
  },
);

scenario("an exercise is not passed by agreeing with its demonstration", async (playground) => {
  const formatFile = (body: string, name = "square"): string =>
    `#include <stdio.h>\nunsigned ${name}(unsigned x) { return ${body}; }\nint main(void) { printf("%u\\n", ${name}(2)); }`;
  await playground.compare(formatFile("x * x"), formatFile("0"));
  await playground.button("Exercise").click();
  for (const [answer, label] of [
    [formatFile("x + x"), "Not yet"],
    [formatFile("x + x", "twice"), "Not yet"],
    [formatFile("x * (x + 1) - x"), "Solved"],
  ] as const) {
    await playground.paste("New", answer);
    assert.equal(await playground.label(), label, answer);
  }
});

scenario("an exercise that calls getchar or rand accepts a right answer", async (playground) => {
  for (const call of ["getchar", "rand"]) {
    const code = `#include <stdio.h>\n#include <stdlib.h>\nint f(void) { return ${call}() > 9; }`;
    await playground.button("New").click();
    await playground.compare(code, code);
    await playground.button("Exercise").click();
    assert.equal(await playground.label(), "Solved", call);
    await playground.paste("New", code.replace("> 9", ">= 10"));
    assert.equal(await playground.label(), "Solved", call);
  }
});
