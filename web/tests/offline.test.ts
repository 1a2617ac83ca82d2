// The service worker: use with no network, and updates that never mix two builds.

import assert from "node:assert/strict";
import { mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { type TestContext, test } from "node:test";
import { addServiceWorker } from "../js/offline-build.ts";
import { DOUBLE, TWICE } from "./pairs.ts";
import { Playground } from "./playground.ts";
import { site } from "./scenario.ts";
import { type Host, hostSite, readSite } from "./site.ts";

const HASH = /-[0-9a-f]{8,}(?=[._])/;

/** A first visit to a host of the test's own, which ends once the site has been cached. */
async function visit(t: TestContext): Promise<[Host, Playground]> {
  const [host, context] = await Promise.all([hostSite(), site.browser.newContext()]);
  t.after(host.close);
  t.after(() => context.close());
  context.setDefaultTimeout(60_000);
  const page = await context.newPage();
  await page.goto(host.url);
  await page.waitForFunction("navigator.serviceWorker.controller !== null");
  return [host, new Playground(page)];
}

/** Replaces the site by a build in which every script has a new name. The earlier ones are gone. */
async function release(host: Host): Promise<void> {
  const scripts = [...host.files.keys()].filter((name) => HASH.test(name) && name.endsWith(".js"));
  const rename = (text: string): string =>
    scripts.reduce((all, name) => all.replaceAll(name, name.replace(HASH, "$&0")), text);
  const directory = await mkdtemp(join(tmpdir(), "lockstep-"));
  for (const [name, contents] of host.files) {
    // Trunk's checksums are of the scripts as they were.
    const isText = /\.(js|html)$/.test(name);
    const next = isText ? rename(`${contents}`).replace(/ integrity="[^"]*"/g, "") : contents;
    await writeFile(join(directory, rename(name)), next);
  }
  await addServiceWorker(directory);
  const files = await readSite(directory);
  // All at once, since the browser may look for an update at any time.
  host.files.clear();
  for (const [name, contents] of files) host.files.set(name, contents);
  await rm(directory, { recursive: true });
}

/** The checker's script, after making the page start it afresh. */
async function restartedWorker(playground: Playground): Promise<string> {
  const { page } = playground;
  await playground.verdict();
  // The opening answer needs no worker.
  await playground.visit("#example=guard");
  await playground.verdict();
  await page.workers()[0]?.evaluate("self.onmessage = () => { throw new Error(); }; 0");
  await playground.button("Swap sides").click();
  const started = page.waitForEvent("worker");
  await playground.button("Try again").click();
  assert.equal(await playground.verdict(), "different");
  return (await started).url();
}

/** Resolves to the state in which the newest service worker settles. */
const UPDATE = `navigator.serviceWorker.ready.then((registration) => registration.update()).then((registration) => {
  const worker = registration.installing ?? registration.waiting;
  return new Promise((resolve) => {
    worker.onstatechange = () => worker.state === "installing" || resolve(worker.state);
    worker.onstatechange();
  });
})`;

test("after one visit it works with no network", async (t) => {
  const [host, first] = await visit(t);
  host.close();
  const playground = await first.tab(`${host.url}#example=clamp`);
  assert.equal(await playground.verdict(), "equivalent");
  await playground.compare(DOUBLE, TWICE);
  await playground.page.reload();
  assert.equal(await playground.verdict(), "equivalent");
  assert.equal(await playground.text("New"), TWICE);
});

test("the guide works with no network, though it was never opened", async (t) => {
  const [host, { page }] = await visit(t);
  host.close();
  await page.getByRole("link", { name: "Guide" }).click();
  await page.locator("lockstep-diff").first().scrollIntoViewIfNeeded();
  await page.locator("lockstep-diff[data-verdict]").first().waitFor();
});

test("after an update, an open page keeps its worker and a new page gets the new one", async (t) => {
  const [host, early] = await visit(t);
  const before = await restartedWorker(early);
  await release(host);
  assert.equal(await early.page.evaluate(UPDATE), "installed");
  const late = await early.tab(`${host.url}#example=tickets`);
  await late.verdict();
  host.close();
  assert.equal(await restartedWorker(early), before);
  assert.equal(await restartedWorker(late), before.replace(HASH, "$&0"));
});

test("once its pages close, an update replaces the cached build and opens the drafts", async (t) => {
  const [host, early] = await visit(t);
  await early.compare(DOUBLE, TWICE);
  assert.equal(await early.verdict(), "equivalent");
  const [oldCache] = await early.page.evaluate<string[]>("caches.keys()");
  await release(host);
  assert.equal(await early.page.evaluate(UPDATE), "installed");
  const { page } = early;
  const draftUrl = page.url();
  // The origin's root is outside the service worker's scope, so no client is left.
  const outsideUrl = new URL("/", host.url).href;
  await page.route(outsideUrl, (route) => route.fulfill({ contentType: "text/html", body: "" }));
  await page.goto(outsideUrl);
  await page.waitForFunction(`(async () => {
    while (await caches.has(${JSON.stringify(oldCache)})) await new Promise((resolve) => setTimeout(resolve, 20));
    return true;
  })()`);
  assert.equal((await page.evaluate<string[]>("caches.keys()")).length, 1);
  host.close();
  const response = await page.goto(draftUrl);
  assert.equal(await response?.text(), `${host.files.get("index.html")}`);
  assert.equal(await early.verdict(), "equivalent");
  assert.equal(await early.text("New"), TWICE);
});

test("after a failed engine download, Try again also caches the site", async (t) => {
  const [host, context] = await Promise.all([hostSite(), site.browser.newContext()]);
  t.after(host.close);
  t.after(() => context.close());
  context.setDefaultTimeout(60_000);
  const [name, engine] = [...host.files].find(([name]) => name.startsWith("engine-")) ?? [];
  assert(name && engine);
  host.files.delete(name);
  await context.addInitScript(`{
    const register = navigator.serviceWorker.register.bind(navigator.serviceWorker);
    const waitForEnd = ({ installing }) => new Promise((end) => { installing.onstatechange = end; });
    globalThis.installations = [];
    navigator.serviceWorker.register = (url) => {
      const registration = register(url);
      installations.push(registration.then(waitForEnd));
      return registration;
    };
  }`);
  const playground = new Playground(await context.newPage());
  const { page } = playground;
  await page.goto(`${host.url}#example=clamp`);
  await playground.button("Try again").waitFor();
  // An installation that has begun must fail before the engine is back.
  await page.waitForLoadState("networkidle");
  await page.evaluate("Promise.allSettled(installations)");
  host.files.set(name, engine);
  await playground.button("Try again").click();
  await page.waitForFunction("navigator.serviceWorker.controller !== null");
  host.close();
  await page.reload();
  assert.equal(await playground.verdict(), "equivalent");
});

test("an update that is only partly there is not cached", async (t) => {
  const [host, playground] = await visit(t);
  await release(host);
  host.files.delete([...host.files.keys()].find((name) => name.startsWith("worker-")) ?? "");
  assert.equal(await playground.page.evaluate(UPDATE), "redundant");
  host.close();
  await playground.page.reload();
  assert.equal(await playground.verdict(), "different");
});

test("the page names only files that are named by their content", async () => {
  const page = await readFile("dist/index.html", "utf8");
  const named = [...page.matchAll(/(?:href|src)="([^"]*)"/g)].map(([, name = ""]) => name);
  assert.ok(named.length > 0);
  assert.deepEqual(
    named.filter((name) => !HASH.test(name)),
    [],
  );
});
