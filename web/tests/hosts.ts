// Other people's pages, which load Lockstep from a second origin.

import assert from "node:assert/strict";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, type TestContext } from "node:test";
import type { Locator, Page } from "playwright-core";
import { type Contents, serve } from "./server.ts";
import { launchChromium } from "./site.ts";

const browser = await launchChromium();

/** dist/, served as GitHub Pages would. */
export const site = await serve({
  directory: "dist",
  subPath: "/tools/lockstep/",
  headers: { "Access-Control-Allow-Origin": "*" },
});
after(async () => {
  await browser.close();
  site.close();
});

export const SCRIPT = `<script type="module" src="${site.url}embed.js"></script>`;

/** A page in a fresh profile. The test fails on an uncaught error or a request beyond loopback. */
export async function newPage(t: TestContext): Promise<Page> {
  const context = await browser.newContext({ permissions: ["clipboard-read", "clipboard-write"] });
  context.setDefaultTimeout(60_000);
  const errors: string[] = [];
  context.on("weberror", (error) => errors.push(error.error().message));
  await context.route(/^https?:\/\/(?!127\.0\.0\.1:)/, (route) => {
    errors.push(`requested ${route.request().url()}`);
    return route.abort();
  });
  t.after(async () => {
    await context.close();
    assert.deepEqual(errors, []);
  });
  return context.newPage();
}

/** Serves some contents, or just the body of a page, until the test ends. */
export async function host(t: TestContext, contents: Contents | string): Promise<string> {
  const server = await serve(typeof contents === "string" ? pageOf(contents) : contents);
  t.after(server.close);
  return server.url;
}

export function pageOf(body: string, files: Record<string, string> = {}): Contents {
  const page = `<!doctype html><html lang="en"><title>Host</title><body>${body}</body></html>`;
  return { files: new Map(Object.entries({ ...files, "index.html": page })) };
}

export async function createTemporaryDirectory(t: TestContext): Promise<string> {
  const directory = await mkdtemp(join(tmpdir(), "lockstep-"));
  t.after(() => rm(directory, { recursive: true }));
  return directory;
}

/** One <lockstep-diff> as a reader uses it. */
export class Embed {
  readonly element: Locator;

  constructor(element: Locator) {
    this.element = element;
  }

  editor(side: "Old" | "New"): Locator {
    return this.element.getByRole("textbox", { name: `${side} version` });
  }

  async type(side: "Old" | "New", text: string): Promise<void> {
    await this.editor(side).press("ControlOrMeta+a");
    await this.element.page().keyboard.insertText(text);
  }

  /** Scrolls to it, and waits for an attribute to have a value. */
  async waitForAttribute(attribute: string, value: string): Promise<void> {
    await this.element.evaluate((element) => element.scrollIntoView());
    await this.element.locator(`xpath=self::*[@${attribute}="${value}"]`).waitFor();
  }

  waitForVerdict(verdict: string): Promise<void> {
    return this.waitForAttribute("data-verdict", verdict);
  }
}

export function embedIn(page: Pick<Page, "locator">, index = 0): Embed {
  return new Embed(page.locator("lockstep-diff").nth(index));
}
