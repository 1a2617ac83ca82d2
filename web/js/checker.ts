// Runs checks in one worker, and shares it fairly. The other end is crates/wasm.
//
// Invariant: every check settles exactly once, and nothing is heard of it afterwards. A busy worker
// hears no message, and shared memory needs headers that a static host does not send, so a
// cancelled check is either waited out or terminated with its worker. The next one is sent without
// waiting, since the page may be too busy drawing to hear that the worker is free.
//
// A check cannot be resumed, but it gives the same report each time that it is run. So one that
// holds up others is stopped, and later run again from its start with a longer time slice.

import type { Report } from "../package/report.js";
import { compile, spawn, type Thread } from "./platform.ts";

export interface CheckRequest {
  old: string;
  new: string;
  /** `lockstep_report::Options` in its JSON form. */
  options?: object;
}

/** A request of the views, which want one answer and no progress. */
export interface ViewRequest extends CheckRequest {
  ask: "check" | "run" | "program" | "lines" | "test" | "fixpoint" | "paths" | "replay";
  /** The input to run or to test, as it was typed, or the function whose paths are requested. */
  subject?: string;
  /** The witnesses to replay, and whether on the old version alone. */
  inputs?: unknown[];
  alone?: boolean;
}

export interface Observer {
  signal: AbortSignal;
  onProgress: (partial: Report) => void;
}

export interface Addresses {
  worker: URL;
  engine: URL;
}

type Reply =
  | { kind: "ready" }
  | { kind: "progress" | "report"; id: number; report: Report }
  | { kind: "answer"; id: number; answer: unknown }
  | { kind: "yielded"; id: number }
  | { kind: "refused"; id: number; reason: string };

interface Job extends Observer {
  id: number;
  request: CheckRequest;
  /** The time slices that it has had and not finished in. */
  sliceCount: number;
  /** The steps of its latest partial report. A new time slice repeats the earlier ones. */
  steps: number;
  resolve: (answer: unknown) => void;
  reject: (reason: unknown) => void;
}

/** How long a cancelled check may go on. Chromium lets a terminated worker spin for far longer. */
const GRACE_MILLIS = 200;
/** A check's first time slice when others wait. */
const INITIAL_SLICE_MS = 250;
/** Time slices grow so fast that little time goes on repeating them. */
const SLICE_GROWTH_FACTOR = 8;
/** After this long, a check loses its worker to a newcomer that it was not told of. */
const PREEMPTION_DELAY_MS = 1000;

const LOAD_FAILED =
  "The checker could not be loaded. Try again, or reload the page if the site has been updated.";
const CRASHED =
  "The checker crashed on this pair, which is a bug in Lockstep. Your code is intact.";

/** The compiled engines by address, which the checkers of a pool share. */
const modules = new Map<string, WebAssembly.Module>();

export class Checker {
  readonly #addresses: Addresses;
  #thread: Thread | undefined;
  #state: "absent" | "starting" | "ready" = "absent";
  #waiting: Job[] = [];
  #running: Job | undefined;
  /** The ids of cancelled jobs that the worker has yet to get through, before the running one. */
  readonly #abandoned = new Set<number>();
  #preemptionTimer: ReturnType<typeof setTimeout> | "expired" | undefined;
  #lastId = 0;

  constructor(addresses: Addresses) {
    this.#addresses = addresses;
  }

  /** Resolves to the last report. Rejects if it is cancelled, or with an error for the user. */
  check(request: CheckRequest, observer: Observer): Promise<Report> {
    return this.#submit(request, observer) as Promise<Report>;
  }

  /** Resolves to what the facade's function gives, in its JSON form. Rejects as `check` does. */
  ask(request: ViewRequest, signal: AbortSignal): Promise<unknown> {
    return this.#submit(request, { signal, onProgress: () => undefined });
  }

  /** Starts the worker ahead of the first request. If that fails, the request tries again. */
  prepare(): void {
    if (this.#state === "absent") this.#start().catch((cause) => this.#fail(cause));
  }

  /** Terminates the worker, and so frees its memory. A later request starts another. */
  releaseWorker(): void {
    this.#replaceWorker();
  }

  #submit(request: CheckRequest, observer: Observer): Promise<unknown> {
    const settled = new AbortController();
    return new Promise((resolve, reject) => {
      observer.signal.throwIfAborted();
      const id = ++this.#lastId;
      // What cannot be sent fails here, and what the caller changes later is not sent.
      const copy = structuredClone(request);
      const job: Job = {
        ...observer,
        id,
        request: copy,
        sliceCount: 0,
        steps: -1,
        resolve,
        reject,
      };
      job.signal.addEventListener("abort", () => this.#cancel(job), { signal: settled.signal });
      this.#waiting.push(job);
      this.#advance();
    }).finally(() => settled.abort());
  }

  #advance(): void {
    if (this.#running !== undefined) {
      if (
        this.#preemptionTimer === "expired" &&
        this.#waiting.some((job) => job.sliceCount === 0)
      ) {
        this.#postpone(this.#running);
        this.#endTimeSlice();
        this.#replaceWorker();
      }
    } else if (this.#state === "ready") {
      this.#runNext();
    } else if (this.#waiting.length > 0) {
      this.prepare();
    }
  }

  async #start(): Promise<void> {
    this.#state = "starting";
    const { engine } = this.#addresses;
    const module = modules.get(engine.href) ?? (await compile(engine));
    modules.set(engine.href, module);
    this.#thread = spawn(this.#addresses.worker, {
      onMessage: (reply) => this.#handleReply(reply as Reply),
      onError: (cause) => this.#fail(cause),
    });
    this.#thread.post(module);
  }

  /** The check that has had the fewest time slices goes first, and of those the earliest. */
  #runNext(): void {
    // One signal may be cancelling several, and has told only the first so far.
    this.#waiting = this.#waiting.filter((job) => !job.signal.aborted);
    const job = this.#waiting.sort((one, other) => one.sliceCount - other.sliceCount).shift();
    this.#thread?.keepAlive(job !== undefined);
    if (job === undefined) return;
    this.#running = job;
    this.#preemptionTimer = setTimeout(() => {
      this.#preemptionTimer = "expired";
      this.#advance();
    }, PREEMPTION_DELAY_MS);
    const turn =
      this.#waiting.length > 0 ? INITIAL_SLICE_MS * SLICE_GROWTH_FACTOR ** job.sliceCount : null;
    this.#thread?.post({ ...job.request, id: job.id, turn });
  }

  #handleReply(reply: Reply): void {
    const job = this.#running;
    if (reply.kind === "ready") {
      this.#state = "ready";
    } else if (reply.id !== job?.id) {
      if (reply.kind !== "progress") this.#abandoned.delete(reply.id);
      return;
    } else if (reply.kind === "progress") {
      if (reply.report.stats.steps < job.steps) return;
      job.steps = reply.report.stats.steps;
      job.onProgress(reply.report);
    } else {
      this.#endTimeSlice();
      if (reply.kind === "yielded") this.#postpone(job);
      else if (reply.kind === "refused") job.reject(new TypeError(reply.reason));
      else job.resolve(reply.kind === "answer" ? reply.answer : reply.report);
    }
    this.#advance();
  }

  #endTimeSlice(): void {
    if (this.#preemptionTimer !== "expired") clearTimeout(this.#preemptionTimer);
    this.#preemptionTimer = undefined;
    this.#running = undefined;
  }

  #postpone(job: Job): void {
    job.sliceCount += 1;
    this.#waiting.push(job);
  }

  #cancel(job: Job): void {
    job.reject(job.signal.reason);
    this.#waiting = this.#waiting.filter((other) => other !== job);
    if (this.#running !== job) return;
    this.#abandoned.add(job.id);
    setTimeout(() => {
      if (this.#abandoned.has(job.id)) this.#replaceWorker();
    }, GRACE_MILLIS);
    this.#endTimeSlice();
    this.#advance();
  }

  /** A crash is of the job that the worker was at. A worker that never started fails all that wait. */
  #fail(cause: unknown): void {
    if (this.#state !== "ready") {
      for (const job of this.#waiting.splice(0)) job.reject(new Error(LOAD_FAILED, { cause }));
    } else if (this.#abandoned.size === 0) {
      this.#running?.reject(new Error(CRASHED, { cause }));
      this.#endTimeSlice();
    }
    this.#replaceWorker();
  }

  /**
   * The running job waits for the next worker. After a trap a module's memory cannot be trusted, so
   * no worker outlives an error.
   */
  #replaceWorker(): void {
    if (this.#running !== undefined) this.#waiting.unshift(this.#running);
    this.#abandoned.clear();
    this.#thread?.stop();
    this.#thread = undefined;
    this.#state = "absent";
    this.#endTimeSlice();
    this.#advance();
  }
}
