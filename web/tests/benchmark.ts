// Measures the built site in Chromium: the first load, the gallery's answers, and the longest task
// on the main thread while a hard pair runs. Exits with 1 if a target is missed.

import { cpus } from "node:os";
import { brotliCompressSync } from "node:zlib";
import { COLLATZ, gallery, TRUE } from "./pairs.ts";
import { Playground } from "./playground.ts";
import { openSite } from "./site.ts";

const FIRST_LOAD_KILOBYTES = 1000;
const ANSWER_MILLIS = 50;
const TASK_MILLIS = 50;
const HARD_PAIR_SECONDS = 5;

interface TraceEvent {
  name: string;
  pid: number;
  tid: number;
  /** In microseconds. */
  dur?: number;
  args?: { name?: string };
}

/** Runs in the page: from asking for an example to its verdict, and to all of its report. */
const TIME_EXAMPLE = `(name) => new Promise((resolve) => {
  const answer = document.querySelector(".answer");
  let verdict;
  const observer = new MutationObserver(() => {
    const { stale, running } = answer.dataset;
    const now = performance.now() - start;
    if (stale === "false" && (answer.dataset.verdict !== "unknown" || running === "false")) {
      verdict ??= now;
    }
    if (running === "false") {
      observer.disconnect();
      resolve([verdict, now]);
    }
  });
  observer.observe(answer, { attributes: true });
  const start = performance.now();
  location.hash = "#example=" + name;
})`;

const site = await openSite();
try {
  const context = await site.browser.newContext({ serviceWorkers: "block" });
  const loaded = new Set<string>();
  context.on("request", (request) => loaded.add(request.url()));
  const playground = new Playground(await context.newPage());
  await playground.page.goto(site.url);
  await playground.verdict();

  console.log(`Chromium ${site.browser.version()}, ${cpus().length} × ${cpus()[0]?.model}\n`);
  const kilobytes = await download([...loaded, `${site.url}service-worker.js`]);
  const first = new Set(loaded);
  const answer = await medianAnswer(playground);
  console.log("\nFetched at the first key or click, or else for offline use:");
  const later = await download([...loaded].filter((address) => !first.has(address)));
  const task = await longestTask(playground);
  console.log();
  judge("First load, brotli", kilobytes, FIRST_LOAD_KILOBYTES, "kB");
  row("With the engine", kilobytes + later, "kB");
  judge("Median gallery answer", answer, ANSWER_MILLIS, "ms");
  judge("Longest task during a hard pair", task, TASK_MILLIS, "ms");
} finally {
  await site.close();
}

async function download(addresses: string[]): Promise<number> {
  // All is fetched first: compressing takes so long that the server would close an idle connection.
  const bodies = new Map<string, ArrayBuffer>();
  for (const address of addresses.filter((address) => address.startsWith(site.url))) {
    bodies.set(address, await (await fetch(address)).arrayBuffer());
  }
  let total = 0;
  for (const [address, body] of bodies) {
    const size = brotliCompressSync(body).length / 1000;
    row(address.slice(site.url.length) || "index.html", size, "kB");
    total += size;
  }
  return total;
}

/** Each example is run once, as a visitor would, and the time includes drawing the answer. */
async function medianAnswer({ page }: Playground): Promise<number> {
  const times: [number, number][] = [];
  for (const { name } of await gallery()) {
    times.push(await page.evaluate(`(${TIME_EXAMPLE})(${JSON.stringify(name)})`));
  }
  const sorted = (column: 0 | 1): number[] => times.map((row) => row[column]).sort((a, b) => a - b);
  const [verdicts, reports, middle] = [sorted(0), sorted(1), times.length >> 1];
  console.log(`\n${times.length} examples:`);
  row("Verdict, median", verdicts[middle], "ms");
  row("Verdict, slowest", verdicts.at(-1), "ms");
  row("Whole report, median", reports[middle], "ms");
  row("Whole report, slowest", reports.at(-1), "ms");
  return verdicts[middle] ?? Number.NaN;
}

/** From the edit that starts the check until its time-out has been drawn. */
async function longestTask(playground: Playground): Promise<number> {
  await playground.button("New").click();
  await playground.setTimeLimit(HARD_PAIR_SECONDS);
  await playground.paste("Old", COLLATZ);
  await playground.verdict();
  await site.browser.startTracing(playground.page, { categories: ["toplevel"] });
  await playground.paste("New", TRUE);
  const verdict = await playground.verdict();
  const events: TraceEvent[] = JSON.parse(`${await site.browser.stopTracing()}`).traceEvents;
  if (verdict !== "unknown") throw new Error("the hard pair was decided: choose a harder one");
  const thread = ({ pid, tid }: TraceEvent): string => `${pid}:${tid}`;
  const main = new Set(events.filter((event) => event.args?.name === "CrRendererMain").map(thread));
  const tasks = events.filter((event) => event.name.endsWith("RunTask") && main.has(thread(event)));
  if (tasks.length === 0) throw new Error("the trace holds no task of the main thread");
  return tasks.reduce((longest, { dur = 0 }) => Math.max(longest, dur), 0) / 1000;
}

function judge(name: string, figure: number, target: number, unit: string): void {
  const isMet = figure <= target;
  row(name, figure, `${unit}  ${isMet ? "meets" : "MISSES"} the target of ${target}`);
  if (!isMet) process.exitCode = 1;
}

function row(name: string, figure: number | undefined, unit: string): void {
  console.log(`${name.padEnd(44)}${figure?.toFixed(1).padStart(8)} ${unit}`);
}
