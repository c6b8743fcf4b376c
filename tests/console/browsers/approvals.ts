import assert from "node:assert/strict";
import { Tickets } from "../../../src/approval/tickets.ts";
import { eventually, git } from "../../support/programs.ts";
import { openStore } from "../visitor.ts";
import { DEEP } from "./long_path.ts";

export async function approvals(t, ws, person) {
  const { page } = person;
  const agent = await ws.connect();
  using store = openStore(ws);
  const tickets = new Tickets(store);
  const write = (name, content) => ["fs_write", { path: ws.path(name), content }];
  const waiting = (count) =>
    eventually(async () => await page.title() === `${count ? `(${count}) ` : ""}personal-mcp`);
  for (const name of ["one", "two"]) {
    ws.write(`${name}/${DEEP}/form.ts`, "\tindented();\nkept();\n");
    git(ws.path(name), "init", "-q");
  }

  await t.step("an answer is not shown beside a later request", async () => {
    await agent.ticket(...write("a.txt", "first"));
    await person.press("Approve once");
    await person.sees("Approved once");
    await agent.ticket(...write("a.txt", "second"));
    await person.sees("second");
    assert.doesNotMatch(await person.text(), /Approved once/);
  });

  await t.step("an outdated request gives way to its replacement, and says so", async () => {
    ws.write("a.txt", "by hand");
    await agent.ticket(...write("a.txt", "second"));
    await person.sees("Its target changed");
    await waiting(1);
    await person.press(/Show the next request/);
    await person.sees("by hand");
  });

  await t.step("a key meant for a request that has expired approves no other", async () => {
    const [reading] = tickets.pending();
    const { ticket: next } = await agent.ticket("fs_delete", { path: ws.path("a.txt") });
    store.run("UPDATE tickets SET expires_at = ? WHERE id = ?", Date.now(), reading.id);
    await person.sees("It expired");
    await page.waitForTimeout(1000);
    await page.keyboard.press("o");
    await person.look("expired");
    await person.press(/Show the next request/);
    await person.enabled("Deny");
    assert.ok(tickets.isOpen(next));
    await person.press("Deny");
    await waiting(0);
  });

  await t.step("a change of white space is drawn, and a row starts with the file's name", async () => {
    await agent.ticket(...write(`one/${DEEP}/form.ts`, "    indented();\nkept();\n"));
    await agent.ticket(...write(`one/${DEEP}/new.ts`, "new\n"));
    await page.locator(".removed .tab").waitFor();
    assert.equal(await person.text(".added .spaces"), "    ");
    await waiting(2);
    assert.deepEqual(await page.locator(".item strong").allTextContents(), [
      "Overwrite form.ts",
      "Create new.ts",
    ]);
    await person.look("request");
  });

  await t.step("a request that a new grant covers no longer waits", async () => {
    await person.press("Approve for session");
    await person.sees("Covered by a grant");
    await waiting(0);
    await agent.ok(...write(`one/${DEEP}/new.ts`, "new\n"));
  });

  await t.step("a grant shows all that was changed under it as one diff, with undo", async () => {
    for (const text of ["draft", "final"]) {
      await agent.ok(...write(`one/${DEEP}/form.ts`, `\tindented();\n${text}();\n`));
    }
    await agent.ok(...write("one/third.ts", "third\n"));
    await person.sees("4 changes in its folder");
    assert.deepEqual(await page.locator(".added").allTextContents(), ["final();", "new", "third"]);
    await person.look("grant");
    await person.use(page.locator(".diff", { hasText: "third.ts" }).getByRole("button"));
    await person.press("Confirm undo");
    await eventually(async () => await page.locator(".diff").count() === 2);
    assert.ok(!ws.exists("one/third.ts") && ws.exists(`one/${DEEP}/new.ts`));
    await person.press("Undo all of it");
    await person.press("Confirm undo");
    await person.sees(/^Undone\./);
    await person.assertFocusKept();
    assert.equal(ws.read(`one/${DEEP}/form.ts`), "\tindented();\nkept();\n");
    assert.ok(!ws.exists(`one/${DEEP}/new.ts`));
  });

  await t.step("a large batch opens on its diff, scrolls from anywhere, and leaves one grant", async () => {
    const writes = Array.from({ length: 40 }, (_, i) => {
      ws.write(`loose/${DEEP}/${i}/index.ts`, "old\n");
      git(ws.path(`loose/${DEEP}/${i}`), "init", "-q");
      return { path: ws.path(`loose/${DEEP}/${i}/index.ts`), content: `export const n = ${i};\n` };
    });
    await agent.ticket("fs_write_batch", { writes });
    await person.choose("40 files");
    await person.enabled("Deny");
    for (const each of [page.locator(".added").first(), person.button("Deny")]) {
      await person.assertInSight(each);
    }
    await person.look("batch");
    await page.keyboard.press("End");
    await eventually(() =>
      page.locator(".scroll").evaluate((area) => area.scrollTop + area.clientHeight >= area.scrollHeight - 2)
    );
    await person.press("Approve for session");
    await eventually(async () => await page.locator(".grant").count() === 2);
    await agent.ok("fs_write_batch", { writes: writes.slice(0, 3) });
    await person.sees("1 change in");
    await person.press("Undo all of it");
    await person.press("Confirm undo");
    await person.sees(/^Undone\./);
    assert.equal(ws.read(`loose/${DEEP}/2/index.ts`), "old\n");
  });

  await t.step("a double press revokes one grant, and the focus stays", async () => {
    await person.pressTwice(person.button("Revoke"));
    await person.sees("Ended", ".grant");
    await person.assertFocusKept();
    await person.look("revoked");
    await agent.ok(...write(`loose/${DEEP}/1/index.ts`, "still granted\n"));
    await agent.ticket(...write("one/asks.ts", ""));
  });
}
