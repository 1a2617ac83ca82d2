// Code for the browser tests and the benchmark.

import { readdir, readFile } from "node:fs/promises";

export const DOUBLE = "unsigned f(unsigned x) { return x + x; }";
export const TWICE = "unsigned f(unsigned x) { return 2 * x; }";
export const THRICE = "unsigned f(unsigned x) { return 3 * x; }";
export const below = (limit: number): string => `int f(int n) { return ${limit} > n; }`;
/** Equal to `TRUE` if no Collatz sequence from 32 bits is long, which nothing here can show. */
export const COLLATZ = `int f(unsigned start) {
  unsigned long n = start, steps = 0;
  for (; n > 1; steps++) n = n % 2 ? 3 * n + 1 : n / 2;
  return steps < 5000;
}`;
export const TRUE = "int f(unsigned start) { return 1; }";

export interface Example {
  name: string;
  title: string;
  verdict: string;
  /** The `unless` of its expectation, if it has one. */
  caveat: string | undefined;
}

/** The gallery as its authors wrote it, and not as the page has read it. */
export async function gallery(): Promise<Example[]> {
  const examples: Example[] = [];
  for (const file of (await readdir("static/examples")).sort()) {
    const markdown = await readFile(`static/examples/${file}`, "utf8");
    const found = markdown.matchAll(/^## ([^\n]*) \{#(.*?)\}$.*?expect: (\w+)( unless \w+)?/gms);
    for (const [, title = "", name = "", verdict = "", caveat] of found) {
      examples.push({ name, title, verdict, caveat });
    }
  }
  return examples;
}
