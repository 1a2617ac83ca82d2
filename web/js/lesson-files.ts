// The parts of lessons that need a Markdown parser or a zip writer. page.ts loads this on demand.

import { strToU8, zipSync } from "fflate";
import { downloadFile } from "./download.ts";
import { loadTeachingModule } from "./teaching-module.ts";

/** Resolves to the fragment of the lesson in `markdown`. */
export async function readLesson(markdown: string): Promise<string> {
  return (await loadTeachingModule()).read_lesson(markdown);
}

/** `files` holds a name and a text for each entry of the archive. */
export function downloadZip(name: string, files: [string, string][]): void {
  downloadFile(
    name,
    zipSync(Object.fromEntries(files.map(([path, text]) => [path, strToU8(text)]))),
  );
}
