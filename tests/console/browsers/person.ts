import assert from "node:assert/strict";
import { join } from "node:path";
import { eventually } from "../../support/programs.ts";

/** Nothing on a page should be further away than this. */
const MAX_TABS = 40;

/** Uses the page with the mouse alone, or with the keyboard alone. */
export class Person {
  constructor(readonly page, readonly byKeyboard: boolean, private name: string) {}

  button(name: string | RegExp) {
    return this.page.getByRole("button", { name, exact: true }).first();
  }

  sees(text: string | RegExp, within = "body") {
    return this.page.locator(within).getByText(text).first().waitFor();
  }

  text(selector = "body") {
    return this.page.locator(selector).first().innerText();
  }

  async tabTo(control) {
    await control.waitFor();
    for (let tabs = 0; tabs <= MAX_TABS; tabs++) {
      const key = await control.evaluate((element) => {
        if (element === document.activeElement) return undefined;
        const follows = document.activeElement.compareDocumentPosition(element) &
          Node.DOCUMENT_POSITION_FOLLOWING;
        return follows ? "Tab" : "Shift+Tab";
      });
      if (!key) return;
      await this.page.keyboard.press(key);
    }
    assert.fail(`${control} is more than ${MAX_TABS} tabs away`);
  }

  async use(control, key = "Enter") {
    if (!this.byKeyboard) return await control.click();
    await this.tabTo(control);
    await this.page.keyboard.press(key);
  }

  async enabled(name: string | RegExp) {
    await eventually(async () => await this.button(name).getAttribute("aria-disabled") === "false");
  }

  /** By its shortcut, if it has one. */
  async press(name: string | RegExp) {
    await this.enabled(name);
    const shortcut = this.byKeyboard && await this.button(name).getAttribute("aria-keyshortcuts");
    if (!shortcut) return await this.use(this.button(name));
    await this.#leaveField();
    await this.page.keyboard.press(shortcut);
  }

  /** A double click, or Enter twice. */
  async pressTwice(control) {
    if (!this.byKeyboard) return await control.dblclick({ delay: 120 });
    await this.use(control);
    await this.page.waitForTimeout(120);
    await this.page.keyboard.press("Enter");
  }

  async visit(name: string) {
    const link = this.page.getByRole("link", { name }).first();
    await this.use(link);
    await eventually(async () => /page|true/.test(await link.getAttribute("aria-current")));
  }

  /** The row of the list that has this text. */
  async choose(text: string | RegExp) {
    const item = this.page.locator(".list .item", { hasText: text }).first();
    await item.waitFor();
    if (!this.byKeyboard) return await item.click();
    await this.#leaveField();
    const distance = () =>
      item.evaluate((element) => {
        const items = [...document.querySelectorAll(".list .item")];
        return items.indexOf(element) - items.findIndex((each) => each.ariaCurrent === "true");
      });
    for (let rounds = 0, steps; (steps = await distance()) !== 0; rounds++) {
      assert.ok(rounds < 10, `j and k do not reach ${text}`);
      for (let i = 0; i < Math.abs(steps); i++) await this.page.keyboard.press(steps > 0 ? "j" : "k");
    }
  }

  /** Replaces a field's text. */
  async type(label: string, text: string) {
    const field = this.field(label);
    await (this.byKeyboard ? this.tabTo(field) : field.click());
    await field.fill(text);
  }

  async select(label: string, option: string) {
    const field = this.field(label);
    if (!this.byKeyboard) return await field.selectOption(option);
    await this.tabTo(field);
    const steps = await field.evaluate(
      (select, option) =>
        [...select.options].findIndex(({ value }) => value === option) - select.selectedIndex,
      option,
    );
    for (let i = 0; i < Math.abs(steps); i++) {
      await this.page.keyboard.press(steps > 0 ? "ArrowDown" : "ArrowUp");
    }
    await eventually(async () => await field.inputValue() === option);
  }

  field(label: string) {
    return this.page.getByLabel(label, { exact: true });
  }

  /** Fails unless the element can be seen without scrolling. */
  async assertInSight(element) {
    await element.waitFor();
    const seen = await element.evaluate((own) => {
      const { left, top } = own.getClientRects()[0];
      return own.contains(document.elementFromPoint(left + 4, top + 8));
    });
    assert.ok(seen, `${element} is out of sight`);
  }

  async assertFocusKept() {
    await eventually(() => this.page.evaluate(() => document.activeElement !== document.body), 5);
  }

  /** Checks that nothing sticks out sideways. With `SCREENSHOTS` set to a folder, saves a picture there. */
  async look(view: string) {
    const tooWide = await this.page.evaluate(() =>
      [...document.querySelectorAll("html, .scroll, .list, .rows, .page, footer, header")]
        .filter((each) => each.scrollWidth > each.clientWidth + 1).map((each) =>
          `${each.tagName} ${each.className}`
        )
    );
    const folder = Deno.env.get("SCREENSHOTS");
    if (folder) {
      await this.page.screenshot({ path: join(folder, `${view} ${this.name}.png`.replaceAll(" ", "_")) });
    }
    assert.deepEqual(tooWide, [], view);
  }

  async #leaveField() {
    const inField = await this.page.evaluate(() => document.activeElement.matches("input, select, textarea"));
    if (inField) await this.page.keyboard.press("Escape");
  }
}
