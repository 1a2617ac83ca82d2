// The first screen, the options and the gallery. Tests wait for what the page shows, never for a length of time.

import assert from "node:assert/strict";
import type { Locator } from "playwright-core";
import type { Report } from "../package/report.js";
import { assertAccessible } from "./axe.ts";
import { COLLATZ, DOUBLE, gallery, THRICE, TRUE, TWICE } from "./pairs.ts";
import type { Playground } from "./playground.ts";
import { scenario } from "./scenario.ts";

/** Starts a check that outlasts every wait in these tests. */
async function startLongRun(playground: Playground): Promise<void> {
  await playground.verdict();
  await playground.setTimeLimit(3600);
  await playground.compare(COLLATZ, TRUE);
  await playground.page.getByRole("progressbar").waitFor();
}

scenario("a typed change turns equivalent into different, with a witness", async (playground) => {
  await playground.compare(DOUBLE, TWICE);
  assert.equal(await playground.verdict(), "equivalent");

  const { keyboard } = playground.page;
  for (const _ of "; }") await keyboard.press("ArrowLeft");
  await keyboard.type(" + (x == 1234)");
  assert.equal(await playground.verdict(), "different");
  const witness = playground.card("An input that shows it");
  assert.match(await witness.innerText(), /x = 1234/);
  const outcomes = await witness.locator(".summary").allInnerTexts();
  assert.deepEqual(outcomes, ["returns 2468", "returns 2469"]);
});

scenario("it opens on a solved example, with its diff and its points", async (playground) => {
  assert.equal(await playground.verdict(), "different");
  assert.match(await playground.status.innerText(), /exactly when age < 5/);
  assert.equal(await playground.editor("Old").locator(".cm-changed").count(), 4);
  for (const [line, standing] of [
    [3, "same"],
    [4, "starts to differ"],
    [7, "differs"],
  ] as const) {
    const label = await playground.mark("New", line).getAttribute("aria-label");
    assert.ok(label?.startsWith(`New line ${line}: ${standing}.`), `${label}`);
  }
});

scenario(
  "a mark stands beside its line, and shows its variables and its partner",
  async (playground) => {
    const { page } = playground;
    await playground.verdict();
    const middle = async (locator: Locator): Promise<number> => {
      const box = await locator.boundingBox();
      return Math.round((box?.y ?? Number.NaN) + (box?.height ?? 0) / 2);
    };
    const line = (side: "Old" | "New", text: string): Locator =>
      playground.editor(side).locator(".cm-line", { hasText: text });
    assert.equal(await middle(playground.mark("Old", 4)), await middle(line("Old", "nights > 6")));

    await playground.mark("Old", 4).hover();
    assert.match(await page.getByRole("tooltip").innerText(), /due differs/);
    assert.equal(await middle(page.locator(".new .lit-line")), await middle(line("New", "> 6")));
    assert.equal(await page.locator(".links .lit").count(), 1);

    await page.mouse.move(0, 0);
    await playground.editor("Old").press("Tab");
    await page.keyboard.press("End");
    assert.match(await page.getByRole("tooltip").innerText(), /The result is the same/);
    await page.keyboard.press("Escape");
    assert.equal(await page.getByRole("tooltip").count(), 0);
    await page.keyboard.press("Enter");
    assert.equal(await playground.mark("New", 8).getAttribute("aria-current"), "true");
  },
  { fragment: "#example=meet-again" },
);

scenario(
  "marks that differ under a proof are explained, and the result is marked the same",
  async (playground) => {
    assert.equal(await playground.verdict(), "equivalent");
    await playground.page.getByText("the outcomes are still proved the same").waitFor();
    assert.match(`${await playground.mark("Old", 6).getAttribute("aria-label")}`, /6: same/);
  },
  { fragment: "#example=unrolled" },
);

scenario("a witness gives each call, external result and cell once", async (playground) => {
  await playground.visit("#example=cache");
  await playground.verdict();
  const calls = playground.card("Side questions").locator(".input");
  assert.deepEqual(await calls.allTextContents(), ["Call 1 side = 1", "Call 2 side = 0"]);
  const head = "int port(void); int g; void f(void) { g = port()";
  await playground.compare(`${head} == 7777 ? 31 : 0; }`, `${head} & 0; }`);
  assert.equal(await playground.verdict(), "different");
  const text = await playground.card("An input that shows it").innerText();
  assert.deepEqual(text.match(/7777|g = 31/g), ["7777", "g = 31"]);
});

scenario("an answer does not scroll a long file away from the cursor", async (playground) => {
  const code = (last: string): string =>
    `unsigned f(unsigned x) {\n  x++;\n${"  // filler\n".repeat(60)}  return ${last};\n}`;
  await playground.verdict();
  await playground.page.getByRole("tab", { name: "Run" }).click();
  await playground.compare(code("x"), code("x + 12345"));
  assert.equal(await playground.verdict(), "different");
  await playground.page.locator(".new .lit-line[style='--line: 2;']").waitFor();
  const frame = playground.page.locator(".editors");
  assert.ok((await frame.evaluate((editors) => editors.scrollTop)) > 500);
});

scenario("a paste scrolls to a cause below the first change", async (playground) => {
  const code = (first: string, last: string): string =>
    `unsigned f(unsigned x) {\n  ${first};\n${"  // filler\n".repeat(40)}  return ${last};\n}`;
  await playground.compare(code("x++", "x"), code("x += 1", "x + 2"));
  assert.equal(await playground.verdict(), "different");
  await playground.page.waitForFunction(() => {
    const band = document.querySelector(".new .edit.cause")?.getBoundingClientRect();
    const port = document.querySelector(".editors")?.getBoundingClientRect();
    return band && port && port.top < band.top && band.bottom < port.bottom;
  });
});

scenario("missing declarations are inserted above both versions", async (playground) => {
  const code = (operator: string): string =>
    `int area(struct box *box) { return box->width ${operator} box->height; }`;
  await playground.compare(code("*"), code("+"));
  assert.equal(await playground.verdict(), "error");
  await playground.button("Insert the declarations to complete").click();
  assert.equal(await playground.verdict(), "different");
  const declarations = "struct box { int width; int height; };";
  assert.deepEqual(await playground.getTexts(), [
    `${declarations}\n${code("*")}`,
    `${declarations}\n${code("+")}`,
  ]);
});

scenario(
  "a long file opens at its change, and keys reach marks far from the screen",
  async (playground) => {
    const code = (last: number): string =>
      `unsigned f(unsigned x) {\n${"  x += 1;\n".repeat(700)}  x += ${last};\n  return x;\n}`;
    await playground.verdict();
    await playground.compare(code(1), code(2));
    await playground.verdict();
    await playground.page.reload();
    assert.equal(await playground.verdict(), "different");
    await playground.editor("New").getByText("x += 2").waitFor();
    await playground.mark("Old", 690).waitFor();
    assert.equal(await playground.mark("Old", 300).count(), 0);
    assert.equal(await playground.page.evaluate("scrollY"), 0);
    await playground.page.getByRole("tab", { name: "Run" }).click();
    await playground.page.locator(".new .lit-line").waitFor({ state: "attached" });
    assert.ok(
      (await playground.page.locator(".editors").evaluate((port) => port.scrollTop)) > 10_000,
    );

    await playground.mark("Old", 702).press("Home");
    for (let line = 3; line < 6; line++) await playground.page.keyboard.press("ArrowDown");
    await playground.mark("Old", 5).and(playground.page.locator(":focus")).waitFor();
    await playground.mark("Old", 690).waitFor({ state: "detached" });
  },
);

scenario("undo never crosses into the pair that was open before", async (playground) => {
  await playground.paste("New", TRUE);
  await playground.visit("#example=clamp");
  await playground.verdict();
  const opened = await playground.text("New");
  await playground.editor("New").press("ControlOrMeta+z");
  assert.equal(await playground.text("New"), opened);
});

scenario("an answer is marked stale until the next one comes", async (playground) => {
  await playground.button("Swap sides").click();
  await playground.verdict();
  const stale = playground.page.locator(".stale > [data-stale=true][data-verdict=different]");
  // The worker is kept busy, so that the next answer cannot come first.
  await playground.page.workers()[0]?.evaluate("self.onmessage = () => {}; 0");
  await playground.paste("New", TRUE);
  await stale.waitFor();
  await assertAccessible(playground.page);
  await playground.button("Stop").click();
  assert.equal(await playground.verdict(), null);
});

scenario(
  "every example gets its verdict, and fits a phone",
  async (playground) => {
    const examples = await gallery();
    assert.ok(examples.length >= 30);
    for (const { name, title, verdict, caveat } of examples) {
      await playground.visit(`#example=${name}`);
      await playground.page.getByRole("heading", { name: title.replaceAll("`", "") }).waitFor();
      assert.equal(await playground.verdict(), verdict, name);
      if (caveat) assert.equal(await playground.label(), "Equivalent, with a caveat", name);
      const width = await playground.page.evaluate("document.documentElement.scrollWidth");
      assert.equal(width, 360, name);
    }
  },
  { viewport: { width: 360, height: 740 } },
);

scenario("the gallery is searched by keyboard, and Back returns", async (playground) => {
  const { page } = playground;
  await playground.button("Examples").press("Enter");
  await page.keyboard.type("OCTAGON laps");
  assert.equal(await page.getByRole("dialog").getByRole("listitem").count(), 1);
  await page.keyboard.press("Enter");
  assert.equal(await playground.verdict(), "equivalent");
  assert.match(page.url(), /#example=one-apart$/);
  assert.equal(await page.locator(":focus").innerText(), "Examples");
  await page.goBack();
  await playground.editor("Old").getByText("ticket").waitFor();
});

scenario("an error is marked at its character, and its link goes there", async (playground) => {
  await playground.compare(DOUBLE, "unsigned f(unsigned x) {\n  /* 😀é😀 */ return oops;\n}");
  assert.equal(await playground.verdict(), "error");
  const marks = playground.editor("New").locator(".cm-lintRange-error");
  assert.deepEqual(await marks.allTextContents(), ["oops"]);

  await playground.button("New, line 2").click();
  for (const _ of "oops") await playground.page.keyboard.press("Delete");
  await playground.page.keyboard.type("x << 1");
  assert.equal(await playground.verdict(), "equivalent");
  assert.equal(await marks.count(), 0);
});

scenario("markup in code and in printed text stays text", async (playground) => {
  const markup = "<img src=x><b>bold</b>";
  const printing = (text: string): string =>
    `#include <stdio.h>\nvoid f(void) { puts("${text}"); }`;
  await playground.compare(printing(markup), printing(`\`${markup}\``));
  assert.equal(await playground.verdict(), "different");
  const printed = await playground
    .card("An input that shows it")
    .locator("pre")
    .first()
    .innerText();
  assert.equal(printed.trim(), markup);
  assert.equal(await playground.page.locator("main img[src], b:text-is('bold')").count(), 0);
});

scenario("an edit replaces a long run", async (playground) => {
  await startLongRun(playground);
  await playground.compare(DOUBLE, THRICE);
  assert.equal(await playground.verdict(), "different");
});

scenario("a long run can be stopped, and the next one works", async (playground) => {
  await startLongRun(playground);
  await playground.button("Stop").click();
  assert.match(await playground.status.innerText(), /Stopped/);
  await playground.compare(DOUBLE, TWICE);
  assert.equal(await playground.verdict(), "equivalent");
});

scenario("the picture's squares are not run at a long check's expense", async (playground) => {
  await startLongRun(playground);
  const view = playground.page.getByRole("tabpanel", { name: "Inputs" });
  await view.getByRole("group", { name: "The chosen input" }).getByText("Same").waitFor();
  const squares = view.getByText("Squares that were run");
  await playground.page.getByText(/^([3-9]|\d\d+) of 3600 s/).waitFor();
  assert.equal(await squares.count(), 0);
  await playground.button("Stop").click();
  await squares.waitFor();
});

scenario("a time-out gives unknown, and offers more time", async (playground) => {
  await playground.setTimeLimit(0.05);
  await playground.compare(COLLATZ, TRUE);
  assert.equal(await playground.verdict(), "unknown");
  await playground.button("Try for 1 s").click();
  assert.equal(await (await playground.option("Time limit")).inputValue(), "1");
});

scenario("an assumption changes the answer, and is named", async (playground) => {
  await playground.verdict();
  await (await playground.option("Assumptions")).pressSequentially("age > 4\n\nage < 120");
  assert.equal(await playground.verdict(), "equivalent");
  await playground.page.getByText("Assumptions: age > 4, age < 120").waitFor();
});

scenario(
  "a domain that is too weak gives unknown, and offers the next one",
  async (playground) => {
    await (await playground.option("Domain")).selectOption("Intervals");
    assert.equal(await playground.verdict(), "unknown");
    await playground.button("Try octagons").click();
    assert.equal(await playground.verdict(), "equivalent");
    assert.equal(await (await playground.option("Domain")).inputValue(), "octagon");

    await playground.page.getByText("The papers’ parameters").click();
    const window = await playground.option("Window");
    await window.fill("900");
    await window.press("Enter");
    assert.equal(await window.inputValue(), "64");
  },
  { fragment: "#example=one-apart" },
);

scenario("swapping the sides mirrors the answer", async (playground) => {
  await playground.button("Swap sides").click();
  await playground.verdict();
  assert.match(await playground.status.innerText(), /old returns 6, new returns 0/);
});

scenario("a worker that dies is reported and replaced", async (playground) => {
  await playground.button("Swap sides").click();
  await playground.verdict();
  await playground.page.workers()[0]?.evaluate("self.onmessage = () => { throw new Error(); }; 0");
  await playground.paste("New", THRICE);
  assert.equal(await playground.verdict(), null);
  assert.match(await playground.status.innerText(), /crashed/);
  assert.equal(await playground.text("New"), THRICE);
  await playground.paste("Old", DOUBLE);
  assert.equal(await playground.verdict(), "different");
});

for (const file of ["engine-*.wasm", "worker-*.js"]) {
  scenario(
    `a failure to load ${file} is reported, and can be retried`,
    async (playground) => {
      await playground.verdict();
      await playground.page.evaluate("location.hash = '#example=clamp'");
      await playground.status.filter({ hasText: "could not be loaded" }).waitFor();
      await playground.button("Try again").click();
      assert.equal(await playground.verdict(), "equivalent");
    },
    { prepare: (context) => context.route(`**/${file}`, (route) => route.abort(), { times: 1 }) },
  );
}

scenario(
  "the opening answer needs no engine, and is the one that the engine gives",
  async (playground) => {
    assert.equal(await playground.verdict(), "different");
    await playground.page.waitForLoadState("networkidle");
    const fetched = "performance.getEntriesByType('resource').map((it) => it.name).join()";
    assert.doesNotMatch(await playground.page.evaluate(fetched), /engine-/);
    const request = JSON.stringify({
      old: await playground.text("Old"),
      new: await playground.text("New"),
      options: { points: true },
    });
    const report = (isStored: boolean): Promise<Report> =>
      playground.page.evaluate(
        `lockstepBridge.check(${request}, ${isStored}, new AbortController().signal, () => {})`,
      );
    const [stored, live] = [await report(true), await report(false)];
    assert.equal(playground.page.workers().length, 1);
    assert.deepEqual(stored, { ...live, stats: { ...live.stats, millis: 0 } });
  },
);
