// Turns chosen or dropped files, directories and zip archives into submissions, within the limits.

import { unzipSync } from "fflate";
import { loadTeachingModule } from "../teaching-module.ts";
import type { SourceFile } from "./pool.ts";

export const MAX_SUBMISSION_COUNT = 5000;
export const MAX_TOTAL_MEGABYTES = 200;
/** The most that a check accepts. */
const MAX_FILE_MEGABYTES = 2;
const MAX_ARCHIVE_MEGABYTES = 1000;
/** A course's archive may hold one archive for each student. */
const MAX_ARCHIVE_DEPTH = 2;
const MEGABYTE = 2 ** 20;
/** The zip compression methods that fflate reads: stored and deflate. */
const SUPPORTED_METHODS = [0, 8];

export interface NamedFile {
  path: string;
  file: File;
}

/** The whole input is refused, not one file of it. */
class LimitError extends Error {}

const isSource = (path: string): boolean => path.endsWith(".c") && !isMetadata(path);
const isArchive = (path: string): boolean => /\.zip$/i.test(path) && !isMetadata(path);
/** macOS adds a `._NAME` for each file that it archives. */
const isMetadata = (path: string): boolean => /(^|\/)\._[^/]*$/.test(path);

/** The C files and archives at or below `entry`. */
export async function listEntry(entry: FileSystemEntry): Promise<NamedFile[]> {
  const path = entry.fullPath.slice(1);
  if (entry.isFile) {
    if (!isSource(path) && !isArchive(path)) return [];
    const file = await new Promise<File>((resolve, reject) =>
      (entry as FileSystemFileEntry).file(resolve, reject),
    );
    return [{ path, file }];
  }
  const reader = (entry as FileSystemDirectoryEntry).createReader();
  const files: NamedFile[] = [];
  for (;;) {
    const batch = await new Promise<FileSystemEntry[]>((resolve, reject) =>
      reader.readEntries(resolve, reject),
    );
    if (batch.length === 0) return files;
    for (const child of batch) files.push(...(await listEntry(child)));
    checkCount(files.length);
  }
}

export async function readReference(file: File): Promise<{ path: string; source: string }> {
  if (file.size > MAX_FILE_MEGABYTES * MEGABYTE)
    throw new Error(`${file.name} is larger than the limit of ${MAX_FILE_MEGABYTES} MB.`);
  const { decode_source } = await loadTeachingModule();
  return { path: file.name, source: decode_source(await readBytes(file)) };
}

/** Every `*.c` among `files` and inside their archives, each under a path of its own. */
export async function readSubmissions(files: NamedFile[]): Promise<SourceFile[]> {
  const collector = new Collector((await loadTeachingModule()).decode_source);
  const relevant = files.filter(({ path }) => isSource(path) || isArchive(path));
  checkCount(relevant.length);
  for (const { path, file } of relevant) {
    try {
      if (isArchive(path)) {
        if (file.size > MAX_ARCHIVE_MEGABYTES * MEGABYTE)
          throw new LimitError(`${path} is larger than the limit of ${MAX_ARCHIVE_MEGABYTES} MB.`);
        collector.addArchive(relevant.length > 1 ? `${path}/` : "", await readBytes(file), 1);
      } else if (collector.reserve(path, file.size)) {
        collector.addSource(path, await readBytes(file));
      }
    } catch (error) {
      if (error instanceof LimitError) throw error;
      collector.addError(path, (error as Error).message);
    }
  }
  if (collector.submissions.size === 0) throw new Error("There is no *.c file among these.");
  return [...collector.submissions.values()];
}

class Collector {
  readonly submissions = new Map<string, SourceFile>();
  readonly #decode: (bytes: Uint8Array) => string;
  #byteCount = 0;
  #fileCount = 0;

  constructor(decode: (bytes: Uint8Array) => string) {
    this.#decode = decode;
  }

  /** Counts a file against the limits before it is read. One that is too large gets an error. */
  reserve(path: string, byteCount: number): boolean {
    if (isSource(path)) {
      checkCount(++this.#fileCount);
      if (byteCount > MAX_FILE_MEGABYTES * MEGABYTE) {
        this.addError(path, `it is larger than the limit of ${MAX_FILE_MEGABYTES} MB`);
        return false;
      }
    }
    this.#byteCount += byteCount;
    if (this.#byteCount <= MAX_TOTAL_MEGABYTES * MEGABYTE) return true;
    throw new LimitError(
      `The submissions unpack to more than the limit of ${MAX_TOTAL_MEGABYTES} MB.`,
    );
  }

  addSource(path: string, bytes: Uint8Array): void {
    this.#add({ path, source: this.#decode(bytes) });
  }

  addError(path: string, reason: string): void {
    this.#add({ path, error: `cannot read ${path}: ${reason}` });
  }

  addArchive(prefix: string, bytes: Uint8Array, depth: number): void {
    // The limits are checked on the archive's directory, before anything is unpacked.
    const names: string[] = [];
    unzipSync(bytes, {
      filter: ({ name, size, originalSize, compression }) => {
        if (!isSource(name) && !isArchive(name)) return false;
        if (!SUPPORTED_METHODS.includes(compression)) {
          this.addError(prefix + name, `zip compression method ${compression} is not supported`);
        } else if (isArchive(name) && depth === MAX_ARCHIVE_DEPTH) {
          this.addError(prefix + name, `archives may nest only ${MAX_ARCHIVE_DEPTH} deep`);
        } else if (this.reserve(prefix + name, Math.max(size, originalSize))) {
          names.push(name);
        }
        return false;
      },
    });
    // One entry at a time, so that a damaged one costs only its own row.
    for (const name of new Set(names)) {
      try {
        const contents = unzipSync(bytes, { filter: (entry) => entry.name === name })[
          name
        ] as Uint8Array;
        if (isArchive(name)) this.addArchive(`${prefix}${name}/`, contents, depth + 1);
        else this.addSource(prefix + name, contents);
      } catch (error) {
        if (error instanceof LimitError) throw error;
        this.addError(prefix + name, (error as Error).message);
      }
    }
  }

  #add(file: SourceFile): void {
    let path = file.path;
    for (let copy = 2; this.submissions.has(path); copy++) path = `${file.path} (${copy})`;
    this.submissions.set(path, { ...file, path });
    checkCount(this.submissions.size);
  }
}

function checkCount(count: number): void {
  if (count > MAX_SUBMISSION_COUNT)
    throw new LimitError(`There are more than the limit of ${MAX_SUBMISSION_COUNT} submissions.`);
}

async function readBytes(file: File): Promise<Uint8Array> {
  return new Uint8Array(await file.arrayBuffer());
}
