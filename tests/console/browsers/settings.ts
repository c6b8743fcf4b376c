import assert from "node:assert/strict";
import { join } from "node:path";
import { eventually } from "../../support/programs.ts";

export async function settings(t, ws, person) {
  const { page } = person;
  const security = () => JSON.parse(Deno.readTextFileSync(ws.configFile)).security;
  const configure = (own) => ws.configure({ security: { paths_allow: undefined, ...own } });
  const [projects, notes, given] = ["Projects", "notes", "given"].map((name) => join(ws.home, name));
  const append = async (label, text) =>
    await person.type(label, `${await person.field(label).inputValue()}\n${text}`);
  const save = async () => {
    await person.press("Save");
    await person.sees(/^Saved/);
  };

  await t.step("a newcomer is told how to begin", async () => {
    configure({});
    await person.sees("Begin by choosing a folder");
    await person.sees("personal-mcp install");
    await person.look("newcomer");
    await person.use(page.getByRole("link", { name: "Add a folder" }));
  });

  await t.step(
    "editing one list of folders leaves the other, and says what agents gain and lose",
    async () => {
      for (const name of ["Projects/app/a.key", "Projects/app/b.crt", "notes/n.md", "given/g.txt"]) {
        ws.write(
          `../${name}`,
          "x\n",
        );
      }
      await page.reload();
      await person.type("Read-only folders", notes);
      await person.sees(`Can read ${notes}`);
      await save();
      assert.deepEqual([security().paths_allow, security().paths_readonly], [[projects], [notes]]);
      assert.equal(await page.locator(".access p").count(), 1);

      configure({ paths_readonly: [notes] });
      await eventually(async () => await person.field("Allowed folders").inputValue() === "");
      await person.type("Read-only folders", "");
      await save();
      await person.sees(`Can no longer read ${notes}`);
      assert.deepEqual([security().paths_allow, security().paths_readonly], [[], []]);
    },
  );

  await t.step("an entry that an editor adds survives an unsaved draft", async () => {
    configure({ paths_allow: [projects], paths_deny: ["*.pem"] });
    await eventually(async () => await person.field("Hidden files").inputValue() === "*.pem");
    await append("Hidden files", "*.key");
    configure({ paths_allow: [projects], paths_deny: ["*.pem", "*.crt"] });
    await person.visit("Tool groups");
    await person.use(page.getByRole("switch", { name: "SSH" }), "Space");
    await person.sees("Can use the ssh tools");
    await save();
    await person.look("groups");
    await person.visit("Folders");
    await save();
    assert.deepEqual(security().paths_deny, ["*.pem", "*.crt", "*.key"]);
    await person.sees(`Matches ${join("app", "a.key")}`);
  });

  await t.step(
    "an entry that does nothing keeps its warning, and an error names its entry in sight",
    async () => {
      const idle = ["*.key, *.crt", '"*.key"', "*.[key"];
      await person.type("Hidden files", ["*.key", ...idle].join("\n"));
      await append("Allowed folders", join(ws.home, "nowhere"));
      await person.type("Left out of searches", "{a,b}");
      await person.assertInSight(page.locator(".status-area").getByText(/Left out of searches: \{a,b\}/));
      await person.look("settings error");
      await person.type("Left out of searches", "");
      await save();
      await person.sees("Saved, but look at 4 entries");
      await person.look("settings saved");
      await page.reload();
      await person.sees("Its [ is never closed");
      assert.deepEqual(await page.locator(".findings .warning dt").allTextContents(), [
        join(ws.home, "nowhere"),
        ...idle,
      ]);

      await person.visit("Commands");
      await person.type("Trusted", ["npm test", "npm test && npm run lint", "node", "gti status"].join("\n"));
      await append("Run after approval", "shutdown");
      await save();
      await eventually(async () => await page.locator(".findings .warning").count() === 4);
      assert.deepEqual(await page.locator(".findings .warning dt").allTextContents(), [
        "shutdown",
        "npm test && npm run lint",
        "node",
        "gti status",
      ]);
      await person.look("commands");
    },
  );

  await t.step("a draft outlasts a change of view, a failed poll and a reload", async () => {
    await person.type("Never run", "kubectl delete");
    await person.visit("Activity");
    await person.visit("Settings");
    await person.visit("Commands");
    await page.evaluate(() =>
      void ([globalThis.working, globalThis.fetch] = [fetch, () => Promise.reject(new TypeError())])
    );
    await person.sees("The console has stopped");
    assert.equal(await person.field("Never run").inputValue(), "kubectl delete");
    await page.evaluate(() => void (globalThis.fetch = globalThis.working));
    await page.getByText("The console has stopped").waitFor({ state: "detached" });
    await page.reload();
    assert.equal(await person.field("Never run").inputValue(), "kubectl delete");
    await person.press("Discard");
  });

  await t.step(
    "a server's command line is shown, and its change is undone after it has stopped",
    async () => {
      const agent = await ws.connect({ approve: "once", args: [given, "--tools", "files,tasks"] });
      await agent.ok("fs_write", { path: join(given, "g.txt"), content: "changed\n" });
      await person.visit("Tool groups");
      await person.sees("Its groups: files, tasks");
      await person.visit("Model providers");
      await person.type("Groq", "half-typed");
      await person.visit("Commands");
      await person.visit("Model providers");
      assert.equal(await person.field("Groq").inputValue(), "half-typed");
      assert.doesNotMatch(
        await page.evaluate(() => JSON.stringify([sessionStorage, localStorage])),
        /half-typed/,
      );
      await person.look("form");
      await person.visit("Folders");
      await person.sees(`--folder ${given}`);
      await person.look("settings server");
      await agent.close();
      await person.visit("History");
      await person.press("Undo this change");
      await person.press("Confirm undo");
      await person.sees(/^Undone\./);
      assert.equal(ws.read("../given/g.txt"), "x\n");
    },
  );
}
