import assert from "node:assert/strict";
import { Tickets } from "../../../src/approval/tickets.ts";
import { Audit } from "../../../src/store/audit.ts";
import { eventually } from "../../support/programs.ts";
import { openStore } from "../visitor.ts";
import { DEEP } from "./long_path.ts";

export async function activity(t, ws, person) {
  const { page } = person;
  const paths = ["Отчёт.md", ".env", "id_rsa"].map((name) => ws.write(`${DEEP}/${name}`, "text"));
  ws.configure({ security: { rate_limit_commands_per_minute: 2 } });
  const agent = await ws.connect();
  using store = openStore(ws);
  const old = {
    at: new Date(2020, 2, 5, 23, 30).getTime(),
    pid: 1,
    principal: "local",
    detail: null,
    approval: null,
  };
  new Audit(store, 100).append({ ...old, tool: "fs_list", args: "{}", outcome: "ok", duration_ms: 1 });
  await agent.ok("fs_read_multi", { paths });
  await agent.ok("fs_info", { path: paths[0] });
  await agent.fails("fs_read", { path: ws.path("other") }, /Rate limit/);
  const { ticket } = await agent.ticket("fs_write", { path: ws.path(DEEP, "new.ts"), content: "" });
  const lists = (...tools) =>
    eventually(async () => (await page.locator(".call button").allTextContents()).join() === tools.join());

  await t.step("a request's row follows its answer", async () => {
    await person.visit("Activity");
    await person.sees("pending", ".calls");
    new Tickets(store).decide(ticket, "deny", "terminal");
    await person.sees("denied", ".calls");
    await person.assertInSight(page.locator(".call").getByText("new.ts"));
    await person.look("activity");
  });

  await t.step("each outcome has its filter, and a batch shows each path's", async () => {
    await person.select("Outcome", "denied");
    await lists("fs_write");
    await person.select("Outcome", "limit");
    await lists("fs_read");
    await person.select("Outcome", "refused");
    await lists("fs_read_multi");
    await person.use(page.locator(".call button"));
    await person.sees("partial", ".call");
    await page.locator(".entry").first().waitFor();
    assert.deepEqual(await page.locator(".entry :is(.tag, b)").allTextContents(), [
      "refused",
      ".env",
      "refused",
      "id_rsa",
      "ok",
      "Отчёт.md",
    ]);
    await person.look("partial");
  });

  await t.step("search ignores case in any script, and filters outlast a reload", async () => {
    await person.select("Outcome", "ok");
    await person.type("Search calls", "оТЧЁТ");
    await lists("fs_info");
    await page.reload();
    await lists("fs_info");
    assert.equal(await person.field("Search calls").inputValue(), "оТЧЁТ");
    await person.type("Search calls", "");
    for (const label of ["From", "To"]) await person.type(label, "2020-03-05");
    await lists("fs_list");
    await page.reload();
    await lists("fs_list");
    await person.type("To", "2020-03-04");
    await person.sees("No calls match");
  });
}
