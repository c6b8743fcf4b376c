import assert from "node:assert/strict";
import { eventually, git } from "../../support/programs.ts";
import { openStore } from "../visitor.ts";
import { DEEP } from "./long_path.ts";

const HOUR = 3_600_000;

export async function history(t, ws, person) {
  const { page } = person;
  const agent = await ws.connect({ approve: "session" });
  const careful = await ws.connect({ approve: "once" });
  using store = openStore(ws);
  const write = (name, content) => agent.ok("fs_write", { path: ws.path(name), content });
  const step = (i) => `shop/${DEEP}/step-${i}.ts`;
  const age = (ms) =>
    ["changes", "change_actions"].forEach((table) => store.run(`UPDATE ${table} SET at = at - ?`, ms));
  const confirm = async () => {
    await person.press("Confirm undo");
    await person.sees(/^Undone[.,]/);
  };
  for (const name of ["shop", "blog"]) {
    ws.write(`${name}/README.md`, "start\n");
    git(ws.path(name), "init", "-q");
  }
  await write("blog/Überblick.md", "old\n");
  age(48 * HOUR);
  for (let i = 1; i <= 500; i++) await write(step(i), `export const step = ${i};\n`);
  age(2 * HOUR);

  await t.step("the timeline is by day and project, and finds a file", async () => {
    await write("blog/README.md", "blog\n");
    await person.visit("History");
    await person.sees("step-500.ts");
    assert.deepEqual(await page.locator(".project b").allTextContents(), ["blog", "shop"]);
    await person.look("history");
    await person.type("Search by file", "üBERBLICK");
    await eventually(async () => await page.locator(".item").count() === 1);
    assert.notEqual(await page.locator(".label").textContent(), "Today");
    await person.type("Search by file", "");
    await person.select("Project", ws.path("shop"));
    await eventually(async () => await page.locator(".project", { hasText: "blog" }).count() === 0);
  });

  await t.step("a double press does not skip the preview, nor does a press after a refusal", async () => {
    await person.choose("step-500.ts");
    await person.pressTwice(person.button("Undo this change"));
    await person.enabled("Confirm undo");
    assert.ok(ws.exists(step(500)));
    await person.press("Cancel");

    // What an undo leaves when it fails after its approval.
    await person.press("Undo this change");
    await person.enabled("Confirm undo");
    store.run(
      "UPDATE tickets SET status = 'approved', level = 'once', channel = 'console' WHERE status = 'pending'",
    );
    await page.reload();
    await person.press("Undo this change");
    await person.enabled("Confirm undo");
    assert.ok(ws.exists(step(500)));
    ws.write(step(500), "by hand\n");
    await person.press("Confirm undo");
    await person.sees("Conflict");
    await person.look("conflict");
    ws.write(step(500), "export const step = 500;\n");
    await person.press("Undo this change");
    await person.enabled("Confirm undo");
    assert.ok(ws.exists(step(500)));
    await confirm();
    await person.assertFocusKept();
  });

  await t.step("a change keeps its place, however many come after it", async () => {
    await person.choose("step-402.ts");
    for (let i = 0; i < 3; i++) await write(`shop/later-${i}.ts`, "later\n");
    await person.sees("later-2.ts");
    await person.press("Undo this change");
    await confirm();
    await person.sees("Undone", ".item[aria-current=true]");
    assert.match(await person.text(".item[aria-current=true]"), /^Create step-402/);
    await person.assertInSight(page.locator(".item[aria-current=true] strong"));
  });

  await t.step("one file of a change is undone alone", async () => {
    const writes = ["left.ts", "right.ts"].map((name) => ({
      path: ws.path("shop", name),
      content: `${name}\n`,
    }));
    await agent.ok("fs_write_batch", { writes });
    await person.type("Search by file", "right");
    await person.choose("left.ts, right.ts");
    await person.use(page.locator(".diff", { hasText: "right.ts" }).getByRole("button"));
    await confirm();
    await person.sees("Partly undone");
    await person.sees("Undone", ".diff");
    await person.look("one file");
    assert.deepEqual([ws.exists("shop/left.ts"), ws.exists("shop/right.ts")], [true, false]);
    await person.type("Search by file", "");
  });

  await t.step("a command stands among the file changes, with its diff", async () => {
    await careful.ok("sh_exec", {
      command: "sed -i s/start/edited/ README.md",
      working_dir: ws.path("shop"),
    });
    await person.choose("sed -i");
    await person.sees("Command", ".item[aria-current=true]");
    await person.sees("edited", ".added");
    await person.look("command");
  });

  await t.step("the last hour is taken back as one diff, which lists what stays", async () => {
    for (const text of ["one\n", "two\n"]) await write("shop/README.md", text);
    ws.write("shop/video.bin", "x".repeat(20 << 20));
    ws.configure({ history: { max_bytes: 10 << 20 } });
    await (await ws.connect({ approve: "once" })).ok("fs_delete", { path: ws.path("shop/video.bin") });
    await person.sees("Permanent");
    await person.press("Undo back to a time…");
    await person.select("Take back", "60");
    await person.look("rewind");
    await person.press("Preview");
    await person.assertInSight(page.getByText(/Stays, and cannot be undone.*video\.bin/));
    const readme = page.locator(".diff", { hasText: "README.md" });
    assert.deepEqual(await readme.locator(".removed, .added").allTextContents(), ["two", "start"]);
    await person.look("last hour");
    await confirm();
    assert.deepEqual(["shop", "blog"].map((name) => ws.read(`${name}/README.md`)), ["start\n", "blog\n"]);
    assert.deepEqual([step(500), "shop/left.ts", "shop/later-0.ts"].map((name) => ws.exists(name)), [
      true,
      false,
      false,
    ]);
  });

  await t.step("Undo back to here takes back 500 changes of one project", async () => {
    await person.type("Search by file", "step-1.ts");
    await eventually(async () => await page.locator(".item").count() === 1);
    await person.choose("step-1.ts");
    await person.press("Undo back to here");
    await person.enabled("Confirm undo");
    assert.equal(await page.locator(".diff").count(), 500);
    await person.look("back to here");
    await confirm();
    assert.deepEqual([...Deno.readDirSync(ws.path("shop"))].map(({ name }) => name).sort(), [
      ".git",
      "README.md",
    ]);
    assert.equal(ws.read("blog/README.md"), "blog\n");
  });
}
