// Writes the report's JSON Schema and TypeScript types from the Rust types. With `--check` it
// writes nothing, and fails if they are out of date.

import { execFileSync } from "node:child_process";
import { readFile, writeFile } from "node:fs/promises";
import { compile } from "json-schema-to-typescript";

const EXAMPLE = "run --quiet --locked -p lockstep-report --features schema --example schemas";
const NOTICE = "Generated from crates/report by `cargo xtask types`.";

const printed = execFileSync("cargo", EXAMPLE.split(" "), {
  stdio: ["ignore", "pipe", "inherit"],
  // Nothing else shares this build, and it runs for a moment.
  env: { ...process.env, CARGO_PROFILE_DEV_OPT_LEVEL: "0" },
});
const { options, report } = JSON.parse(printed.toString(), tidied);

const { definitions: ofOptions, ...Options } = options;
const both = { ...report, definitions: { ...ofOptions, ...report.definitions, Options } };
const files = {
  "web/package/report.schema.json": `${JSON.stringify({ $comment: NOTICE, ...report }, null, 2)}\n`,
  "web/package/report.d.ts": await compile(JSON.parse(JSON.stringify(both), bare), "Report", {
    additionalProperties: false,
    bannerComment: `// ${NOTICE}`,
    style: { printWidth: 100 },
    unreachableDefinitions: true,
  }).then((text) => text.replace(/ \*\n \* This interface was referenced.*\n.*\n/g, "")),
};

for (const [path, text] of Object.entries(files)) {
  if (!process.argv.includes("--check")) {
    await writeFile(path, text);
  } else if (text !== (await readFile(path, "utf8"))) {
    console.error(`${path} is out of date: run \`cargo xtask types\``);
    process.exitCode = 1;
  }
}

/** Drops what means something only to Rust: its links, and the names of its number types. */
function tidied(key: string, value: unknown): unknown {
  if (typeof value !== "string") return value;
  if (key === "format") return undefined;
  return key === "description" ? value.replace(/\[(`[^`]*`)\](\([^)]*\))?/g, "$1") : value;
}

/** A reference with anything beside it would become a numbered copy of its type. */
function bare(_key: string, value: { allOf?: unknown[]; description?: string } | null): unknown {
  const only = value?.allOf?.length === 1 ? (value.allOf[0] as { $ref?: string }) : undefined;
  const tsType = only?.$ref?.split("/").pop();
  return tsType === undefined ? value : { description: value?.description, tsType };
}
