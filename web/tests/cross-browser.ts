// The flows that must work in every browser engine, over the few commands that all drivers have.

import assert from "node:assert/strict";
import type { TestContext } from "node:test";
import { setTimeout } from "node:timers/promises";
import { below, DOUBLE, THRICE, TWICE } from "./pairs.ts";
import { serve } from "./server.ts";
import { readSite } from "./site.ts";

export interface Driver {
  navigate(url: string): Promise<unknown>;
  reload(): Promise<unknown>;
  evaluate(expression: string): Promise<unknown>;
  /** With the real pointer, at coordinates of the viewport. */
  click(x: number, y: number): Promise<unknown>;
  /** Presses Control+A, and then a key for each character. */
  typeOverSelection(text: string): Promise<unknown>;
}

const TIMEOUT_MS = 60_000;
const POLL_INTERVAL_MS = 50;

const ERROR_RECORDER = `<script>
  for (const type of ["error", "unhandledrejection"]) {
    addEventListener(type, (event) => { sessionStorage.uncaughtError = event.message ?? event.reason; });
  }
</script>`;

/** Runs each flow as a subtest of `t`. */
export async function testFlows(t: TestContext, driver: Driver): Promise<void> {
  for (const [name, runFlow] of Object.entries(FLOWS)) {
    await t.test(name, async (t) => {
      // Each flow has an origin, and so a storage, of its own.
      const files = await readSite("dist");
      const page = `${files.get("index.html")}`.replace("<head>", `<head>${ERROR_RECORDER}`);
      assert(page.includes(ERROR_RECORDER));
      files.set("index.html", Buffer.from(page));
      const site = await serve({ files, headers: { "Access-Control-Allow-Origin": "*" } });
      t.after(site.close);
      await runFlow(new Tab(driver), site.url, t);
      assert.equal(await driver.evaluate("sessionStorage.uncaughtError ?? null"), null);
    });
  }
}

const FLOWS: Record<string, (tab: Tab, siteUrl: string, t: TestContext) => Promise<void>> = {
  async "an answer, a point, an edit and a quiz link"(tab, siteUrl) {
    await tab.driver.navigate(siteUrl);
    await tab.waitForVerdict("different");
    await tab.waitForElement(".answer", "age < 5");
    await tab.click('.mark[aria-label^="New line 7"]');
    await tab.waitForElement("[role=tab][aria-selected=true]", "Point");
    await tab.type("Old", DOUBLE);
    await tab.type("New", TWICE);
    await tab.waitForVerdict("equivalent");

    await tab.click("button", "Share");
    const currentLink = `${select('input[aria-label="Link"]')}?.value`;
    const plainLink = JSON.stringify(await tab.waitUntil(currentLink));
    await tab.click("label", "A quiz");
    const link = await tab.waitUntil(`${currentLink} !== ${plainLink} && ${currentLink}`);
    await tab.driver.navigate("about:blank");
    await tab.driver.navigate(String(link));
    await tab.click("button", "Equivalent");
    await tab.waitForElement("body", "Your guess was right");
  },

  async "a draft survives a reload, and a visit to an example"(tab, siteUrl) {
    await tab.driver.navigate(siteUrl);
    await tab.type("Old", DOUBLE);
    await tab.type("New", TWICE);
    await tab.waitForVerdict("equivalent");
    await tab.driver.reload();
    await tab.waitForText("New", TWICE);
    await tab.type("New", THRICE);
    await tab.waitForVerdict("different");

    await tab.driver.navigate(`${siteUrl}#example=clamp`);
    await tab.waitForVerdict("equivalent");
    await tab.driver.evaluate("history.back()");
    await tab.waitForText("Old", DOUBLE);
    await tab.waitForText("New", THRICE);
  },

  async "an exercise in a flex container of another origin"(tab, siteUrl, t) {
    const page = `<!doctype html>${ERROR_RECORDER}<script type="module" src="${siteUrl}embed.js"></script>
      <div style="display: flex">
        <lockstep-diff mode="exercise" old="${below(1)}" new="${below(2)}"></lockstep-diff>
      </div>`;
    const host = await serve({ files: new Map([["index.html", page]]) });
    t.after(host.close);
    await tab.driver.navigate(host.url);
    await tab.waitForElement("lockstep-diff[data-verdict=different][data-solved=false]");
    await tab.waitUntil(`${select(".stage")}.clientWidth > innerWidth - 50`);
    await tab.type("New", below(1));
    await tab.waitForElement("lockstep-diff[data-solved=true]");
    await tab.driver.reload();
    await tab.waitForElement("lockstep-diff[data-solved=true]");
    await tab.waitForText("New", below(1));
  },
};

/** A page of the playground or with an embed, as a user operates it. */
class Tab {
  readonly driver: Driver;

  constructor(driver: Driver) {
    this.driver = driver;
  }

  async waitUntil(expression: string): Promise<unknown> {
    for (const deadline = Date.now() + TIMEOUT_MS; Date.now() < deadline; ) {
      const value = await this.driver.evaluate(expression);
      if (value) return value;
      await setTimeout(POLL_INTERVAL_MS);
    }
    const text = await this.driver.evaluate("document.body.innerText");
    throw new Error(`timed out waiting for ${expression} in a page that reads:\n${text}`);
  }

  waitForElement(selector: string, text = ""): Promise<unknown> {
    return this.waitUntil(`${select(selector, text)} !== undefined`);
  }

  waitForVerdict(verdict: string): Promise<unknown> {
    return this.waitForElement(`.answer[data-verdict=${verdict}][data-running=false]`);
  }

  waitForText(side: "Old" | "New", text: string): Promise<unknown> {
    const editor = select(getEditorSelector(side));
    return this.waitUntil(`${editor}?.textContent === ${JSON.stringify(text)}`);
  }

  async click(selector: string, text = ""): Promise<void> {
    const point = await this.waitUntil(`((element) => {
      if (element === undefined) return null;
      element.scrollIntoView({ block: "center", behavior: "instant" });
      const { x, y, width, height } = element.getBoundingClientRect();
      const point = [x + width / 2, y + height / 2].map(Math.round);
      // A dialog's contents exist before it is displayed.
      return element.contains(element.getRootNode().elementFromPoint(...point)) ? point : null;
    })(${select(selector, text)})`);
    await this.driver.click(...(point as [number, number]));
  }

  async type(side: "Old" | "New", text: string): Promise<void> {
    await this.waitForElement(".answer[data-running=false]");
    await this.click(getEditorSelector(side));
    await this.driver.typeOverSelection(text);
    await this.waitForText(side, text);
  }
}

function getEditorSelector(side: "Old" | "New"): string {
  return `[role=textbox][aria-label="${side} version"]`;
}

/** An expression for the first match that contains `text`, in the document or in an embed. */
function select(selector: string, text = ""): string {
  return `[document, document.querySelector("lockstep-diff")?.shadowRoot]
    .flatMap((root) => [...(root?.querySelectorAll(${JSON.stringify(selector)}) ?? [])])
    .find((element) => element.textContent.includes(${JSON.stringify(text)}))`;
}
