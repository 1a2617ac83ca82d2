// What the browser tests share: one site, one browser, and a fresh profile for each test.

import assert from "node:assert/strict";
import { after, test } from "node:test";
import type { BrowserContext, BrowserContextOptions } from "playwright-core";
import { Playground } from "./playground.ts";
import { openSite } from "./site.ts";

export const site = await openSite();
after(site.close);

export interface Setup extends BrowserContextOptions {
  /** What follows the site's address. */
  fragment?: string;
  prepare?: (context: BrowserContext) => Promise<unknown>;
}

/** A test of the playground, which also fails on an uncaught error or a foreign request. */
export function scenario(
  name: string,
  body: (playground: Playground) => Promise<void>,
  { fragment = "", prepare, ...options }: Setup = {},
): void {
  test(name, async (t) => {
    // A service worker would answer the requests that a test means to fail.
    const context = await site.browser.newContext({ serviceWorkers: "block", ...options });
    t.after(() => context.close());
    context.setDefaultTimeout(60_000);
    const complaints: string[] = [];
    context.on("weberror", (error) => complaints.push(error.error().message));
    context.on("request", (request) => {
      const isOwn = request.url().startsWith(site.url) || request.url().startsWith("blob:");
      if (!isOwn) complaints.push(`requested ${request.url()}`);
    });
    await prepare?.(context);
    const page = await context.newPage();
    await page.goto(site.url + fragment);
    await body(new Playground(page));
    assert.deepEqual(complaints, []);
  });
}
