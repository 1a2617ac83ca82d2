// The playground's script: the bridge, and what an element does not need of it.

import "./bridge.ts";
import type * as lessonFiles from "./lesson-files.ts";

const loadLessonFiles = (): Promise<typeof lessonFiles> =>
  import(new URL(LESSON_FILES_FILE, import.meta.url).href);

Object.assign(Reflect.get(globalThis, "lockstepBridge"), {
  readLesson: async (markdown: string) => (await loadLessonFiles()).readLesson(markdown),
  downloadZip: async (name: string, files: [string, string][]) =>
    (await loadLessonFiles()).downloadZip(name, files),
});
