// The style sheets of static/, joined and minified.

import { readFile } from "node:fs/promises";
import { transform } from "esbuild";

/** Those of the workbench, which the playground and the element share, after `styles/base`. */
const WORKBENCH = ["workbench", "code", "editor", "results", "views", "views-pictures"].map(
  (name) => `styles/${name}`,
);

/** What each user needs, in the order of the cascade. */
const SHEETS = {
  playground: [
    "styles/base",
    "styles/page",
    "styles/page-dialogs",
    "styles/page-lessons",
    ...WORKBENCH,
  ],
  element: ["styles/base", ...WORKBENCH, "embed/element"],
  grade: ["styles/base", "grading/grade"],
  guide: ["styles/base", "guide/guide"],
};

export async function styles(user: keyof typeof SHEETS): Promise<string> {
  const texts = await Promise.all(
    SHEETS[user].map((sheet) => readFile(`static/${sheet}.css`, "utf8")),
  );
  return (await transform(texts.join(""), { loader: "css", minify: true })).code;
}
