// The cross-browser flows in WebKitGTK. Its driver speaks plain WebDriver, and needs a display.

import assert from "node:assert/strict";
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { type TestContext, test } from "node:test";
import { setTimeout } from "node:timers/promises";
import { testFlows } from "./cross-browser.ts";
import { serve } from "./server.ts";

const PROGRAMS = ["WebKitWebDriver", "xvfb-run", "xauth"];
/** WebDriver's code for the Control key. */
const CONTROL = "\uE009";
const POLL_INTERVAL_MS = 100;
/** Xvfb has no GPU and no accessibility bus. Emulating the one and waiting for the other is slow. */
const HEADLESS_ENVIRONMENT = {
  WEBKIT_DISABLE_COMPOSITING_MODE: "1",
  WEBKIT_DISABLE_DMABUF_RENDERER: "1",
  WEBKIT_SKIA_ENABLE_CPU_RENDERING: "1",
  GTK_A11Y: "none",
  NO_AT_BRIDGE: "1",
};

const missing = PROGRAMS.filter(
  (name) => spawnSync("sh", ["-c", `command -v ${name}`]).status !== 0,
);
const skip = missing.length > 0 && !process.env.CI && `not installed: ${missing.join(", ")}`;

test("in WebKit", { skip, timeout: 600_000 }, async (t) => {
  assert.deepEqual(missing, [], "on Debian: apt install webkit2gtk-driver xvfb xauth");
  const driverUrl = await startDriver(t);
  const session = await post(`${driverUrl}session`, { capabilities: {} });
  const sessionUrl = `${driverUrl}session/${(session as { sessionId: string }).sessionId}`;
  const send = (path: string, body = {}): Promise<unknown> => post(`${sessionUrl}/${path}`, body);
  const perform = (type: string, actions: object[]): Promise<unknown> =>
    send("actions", { actions: [{ type, id: type, actions }] });
  const press = (value: string): object[] => ["keyDown", "keyUp"].map((type) => ({ type, value }));
  await testFlows(t, {
    navigate: (url) => send("url", { url }),
    reload: () => send("refresh"),
    evaluate: (expression) => send("execute/sync", { script: `return (${expression});`, args: [] }),
    click: (x, y) =>
      perform("pointer", [
        { type: "pointerMove", x, y },
        { type: "pointerDown", button: 0 },
        { type: "pointerUp", button: 0 },
      ]),
    typeOverSelection: (text) =>
      perform("key", [
        { type: "keyDown", value: CONTROL },
        ...press("a"),
        { type: "keyUp", value: CONTROL },
        ...[...text].flatMap(press),
      ]),
  });
});

/** Returns the driver's URL. It runs, with its display and its browser, until `t` ends. */
async function startDriver(t: TestContext): Promise<string> {
  // The driver does not report a port that it chose, so a free one is found first.
  const { url, close } = await serve({});
  close();
  const directory = await mkdtemp(join(tmpdir(), "lockstep-"));
  const command = ["WebKitWebDriver", "--host=127.0.0.1", `--port=${new URL(url).port}`];
  const display = ["--auto-servernum", "--server-args=-screen 0 1280x900x24"];
  const driver = spawn("xvfb-run", [...display, ...command], {
    detached: true,
    stdio: "ignore",
    env: { ...process.env, ...HEADLESS_ENVIRONMENT, HOME: directory, TMPDIR: directory },
  });
  const exit = once(driver, "exit");
  t.after(async () => {
    if (driver.pid !== undefined && driver.exitCode === null) process.kill(-driver.pid);
    await exit;
    await rm(directory, { recursive: true, maxRetries: 5 });
  });
  while (!(await fetch(`${url}status`).catch(() => undefined))?.ok) {
    assert.equal(driver.exitCode, null, "WebKitWebDriver has exited");
    await setTimeout(POLL_INTERVAL_MS, undefined, { signal: t.signal });
  }
  return url;
}

async function post(url: string, body: object): Promise<unknown> {
  const response = await fetch(url, { method: "POST", body: JSON.stringify(body) });
  const { value } = await response.json();
  assert(response.ok, `${url}: ${JSON.stringify(value)}`);
  return value;
}
