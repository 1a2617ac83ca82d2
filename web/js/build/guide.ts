// Adds guide.html. Its comparisons are plain fenced blocks, as in any other author's site.

import { readFile } from "node:fs/promises";
import { Marked } from "marked";
import { addPage } from "./stage.ts";

export async function addGuide(): Promise<void> {
  const contents: string[] = [];
  const marked = new Marked({
    renderer: {
      heading({ depth, text }): string | false {
        if (depth !== 2) return false;
        const id = text
          .replace(/^[\d. ]+|:.*/g, "")
          .toLowerCase()
          .replaceAll(" ", "-");
        contents.push(`<a href="#${id}">${text.replace(/:.*/, "")}</a>`);
        return `<h2 id="${id}">${text}</h2>\n`;
      },
    },
  });
  await addPage("guide", "static/guide/guide.html", {
    lesson: await marked.parse(await readFile("static/guide/guide.md", "utf8")),
    contents: contents.join("\n"),
  });
}
