// The playground as a user sees it.

import type { Locator, Page } from "playwright-core";

type Side = "Old" | "New";

export class Playground {
  readonly page: Page;
  readonly status: Locator;

  constructor(page: Page) {
    this.page = page;
    this.status = page.locator(".answer[role=status]");
  }

  editor(side: Side): Locator {
    return this.page.getByRole("textbox", { name: `${side} version` });
  }

  card(title: string): Locator {
    return this.page.getByRole("region", { name: title });
  }

  button(name: string | RegExp): Locator {
    return this.page.getByRole("button", { name, exact: true });
  }

  /** The mark beside a line. */
  mark(side: Side, line: number): Locator {
    return this.button(new RegExp(`^${side} line ${line}:`));
  }

  async text(side: Side): Promise<string> {
    return (await this.editor(side).locator(".cm-line").allTextContents()).join("\n");
  }

  /** Both versions, trimmed, once their check has ended. */
  async getTexts(): Promise<string[]> {
    await this.verdict();
    return [(await this.text("Old")).trim(), (await this.text("New")).trim()];
  }

  async paste(side: Side, text: string): Promise<void> {
    await this.editor(side).press("ControlOrMeta+a");
    await this.page.keyboard.insertText(text);
  }

  async compare(oldText: string, newText: string): Promise<void> {
    await this.paste("Old", oldText);
    await this.paste("New", newText);
  }

  async open(title: string): Promise<void> {
    await this.button("Examples").click();
    await this.page.getByRole("dialog").getByText(title, { exact: true }).click();
  }

  /** Follows a link in the same tab, and waits for the page to have heard of it. */
  async visit(fragment: string): Promise<void> {
    await this.page.evaluate(`new Promise((heard) => {
      addEventListener("hashchange", heard, { once: true });
      location.hash = ${JSON.stringify(fragment)};
    }).then(() => {})`);
  }

  /** Another tab of the same browser. */
  async tab(address: string): Promise<Playground> {
    const page = await this.page.context().newPage();
    await page.goto(address);
    return new Playground(page);
  }

  /** The share link, after choosing these of the dialog's options. */
  async link(...choices: string[]): Promise<string> {
    await this.button("Share").click();
    for (const choice of choices) await this.page.getByLabel(choice).check();
    const link = await this.page.getByRole("textbox", { name: "Link", exact: true }).inputValue();
    await this.button("Close").click();
    return link;
  }

  /** The field of an option, with the panel opened if it is not. */
  async option(name: string): Promise<Locator> {
    const toggle = this.button("Options");
    if ((await toggle.getAttribute("aria-expanded")) === "false") await toggle.click();
    return this.card("Options").getByLabel(new RegExp(`^${name}`));
  }

  async setTimeLimit(seconds: number): Promise<void> {
    const field = await this.option("Time limit");
    await field.fill(String(seconds));
    await field.press("Enter");
  }

  /** The word beside the headline, once the check has ended. */
  async label(): Promise<string> {
    await this.verdict();
    const label = this.status.locator("strong").filter({ hasNotText: "Checking" });
    return (await label.innerText()).replace(/^\S+\s/, "").trim();
  }

  /** Waits for the check of the present text to end. */
  async verdict(): Promise<string | null> {
    // Yew puts off drawing by a timer when it has been busy, and timers run in order.
    await this.page.evaluate("new Promise((drawn) => setTimeout(() => setTimeout(drawn)))");
    await this.status.and(this.page.locator("[data-running=false]")).waitFor();
    return this.status.getAttribute("data-verdict");
  }
}
