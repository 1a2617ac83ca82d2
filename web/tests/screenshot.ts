// Writes the README's picture: the page as it first opens.

import { Playground } from "./playground.ts";
import { openSite } from "./site.ts";

const site = await openSite();
try {
  const page = await site.browser.newPage({ viewport: { width: 1100, height: 600 } });
  await page.goto(site.url);
  await new Playground(page).verdict();
  await page.getByRole("group", { name: "The chosen input" }).getByText("Different").waitFor();
  const views = await page.getByRole("region", { name: "Views" }).boundingBox();
  if (views === null) throw new Error("the first example shows no result");
  const clip = { x: 0, y: 0, width: 1100, height: Math.ceil(views.y + views.height) + 12 };
  // The time taken would make the picture differ from run to run.
  const style = ".controls { visibility: hidden }";
  await page.screenshot({ path: "docs/screenshot.png", fullPage: true, clip, style });
} finally {
  await site.close();
}
