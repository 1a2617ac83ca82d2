// Serves dist/ on loopback under a sub-path, with no special headers, and opens it in Chromium.

import { readdir, readFile } from "node:fs/promises";
import { join } from "node:path";
import { type Browser, chromium } from "playwright-core";
import { serve } from "./server.ts";

const SITE_DIRECTORY = "dist";
const SUB_PATH = "/some/course/lockstep/";

export interface Host {
  url: string;
  /** What it serves, by name. A test may change that, as a new release would. */
  files: Map<string, Buffer>;
  /** Takes it off the network. */
  close: () => void;
}

export interface Site {
  url: string;
  browser: Browser;
  close: () => Promise<void>;
}

export function launchChromium(): Promise<Browser> {
  const executablePath = process.env.LOCKSTEP_CHROMIUM;
  if (executablePath === undefined) {
    throw new Error("set LOCKSTEP_CHROMIUM to a browser, or run this through `cargo xtask`");
  }
  // Without a GPU, Chromium would emulate one, which costs more than drawing in software.
  return chromium.launch({ executablePath, args: ["--disable-quic", "--disable-gpu"] });
}

export async function openSite(): Promise<Site> {
  const browser = await launchChromium();
  const host = await hostSite();
  return {
    url: host.url,
    browser,
    close: async (): Promise<void> => {
      await browser.close();
      host.close();
    },
  };
}

export async function hostSite(): Promise<Host> {
  const files = await readSite(SITE_DIRECTORY);
  return { files, ...(await serve({ files, subPath: SUB_PATH })) };
}

export async function readSite(directory: string): Promise<Map<string, Buffer>> {
  const files = new Map<string, Buffer>();
  for (const name of await readdir(directory))
    files.set(name, await readFile(join(directory, name)));
  return files;
}
