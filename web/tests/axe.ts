// Checks what a page shows with axe-core, in both themes.

import assert from "node:assert/strict";
import axe from "axe-core";
import type { Page } from "playwright-core";

/** Fails on any serious or critical violation, and names the elements. */
export async function assertAccessible(page: Page): Promise<void> {
  if (await page.evaluate("typeof axe === 'undefined'")) await page.evaluate(axe.source);
  for (const colorScheme of ["dark", "light"] as const) {
    await page.emulateMedia({ colorScheme });
    // A colour that is still changing would be judged half-way.
    await page.evaluate("Promise.allSettled(document.getAnimations().map((it) => it.finished))");
    const violations: axe.Result[] = await page.evaluate(
      "axe.run({ resultTypes: ['violations'] }).then((results) => results.violations)",
    );
    const grave = violations
      .filter(({ impact }) => impact === "serious" || impact === "critical")
      .flatMap(({ id, nodes }) =>
        nodes.map((node) => `${id}: ${node.html}\n${node.failureSummary}`),
      );
    assert.deepEqual(grave, [], `in the ${colorScheme} theme`);
  }
}
