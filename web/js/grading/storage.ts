// The latest grading session, in IndexedDB, which may be blocked or full.

import { clear, createStore, get, set, type UseStore } from "idb-keyval";
import type { Options } from "../../package/lockstep.js";
import type { GradingResult, ReportCache, SourceFile } from "./pool.ts";

/** Fields may be added under one key. Any other change needs a new key, and a reader for this one. */
const SESSION_KEY = "session.1";

/** What was graded, and its result if grading has ended. */
export interface Session {
  /** Tells its cached reports from those of another tab's session. */
  id: string;
  reference: { path: string; source: string };
  /** All that were given, whether or not `pathFilter` selects them. */
  submissions: SourceFile[];
  /** Only a submission whose path contains this is graded. */
  pathFilter: string;
  options: Options;
  result?: GradingResult;
}

let store: UseStore | undefined;

/** Resolves to `fallback` if storage fails. */
async function tryStorage<T>(operation: (store: UseStore) => Promise<T>, fallback: T): Promise<T> {
  try {
    store ??= createStore("lockstep.grading", "entries");
    return await operation(store);
  } catch {
    return fallback;
  }
}

export function loadSession(): Promise<Session | undefined> {
  return tryStorage((store) => get<Session>(SESSION_KEY, store), undefined);
}

/** Resolves to whether it was stored. */
export function saveSession(session: Session): Promise<boolean> {
  return tryStorage((store) => set(SESSION_KEY, session, store).then(() => true), false);
}

export function clearStorage(): Promise<void> {
  return tryStorage(clear, undefined);
}

/** The engine is part of each key, so that no report outlives the release that made it. */
export function createReportCache({ id }: Session): ReportCache {
  const prefix = `report ${id} ${ENGINE_FILE} `;
  return {
    get: (key) => tryStorage((store) => get(prefix + key, store), undefined),
    set: (key, report) => tryStorage((store) => set(prefix + key, report, store), undefined),
  };
}
