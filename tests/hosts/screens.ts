/** What a person sees of our form in each host that has forms, in a terminal of 80 by 24. */
import assert from "node:assert/strict";
import { eventually } from "../support/programs.ts";
import { HostRun } from "./hosts.ts";

const KEYS = {
  "claude-code": {
    options: ["Right"],
    once: ["Down", "Space", "Enter", "Enter"],
    enter: ["Enter", "Enter", "Enter"],
    decline: ["Down", "Right", "Enter"],
  },
  codex: { options: [], once: ["Down", "Enter"], enter: ["Enter"], decline: ["F6"] },
};

for (const [name, keys] of Object.entries(KEYS)) {
  Deno.test(`${name} shows what is being approved`, async (t) => {
    await using host = new HostRun(name, { files: { "src/app.ts": "one\ntwo\nconst port = 80;\nthree\n" } });
    const { ws, model } = host;
    await host.install("--pre-approve");
    const fullLines = (count) =>
      Array.from({ length: count }, (_, i) => `line ${i + 1} `.padEnd(69, ".") + "end\n").join("");
    const fitting = name === "codex" ? 10 : 3;
    const screen = host.interactive([
      ["fs_edit", { path: ws.path("src/app.ts"), old_str: "80", new_str: "8080" }],
      ["sh_exec", { command: "mkdir -p build/output", working_dir: ws.root }],
      ["fs_write", { path: ws.path("full.txt"), content: fullLines(fitting) }],
      ["fs_write", { path: ws.path("long.txt"), content: fullLines(100) }],
    ]);
    const result = async (step) => (await eventually(() => model.received[step])).text;

    await t.step("an edit: the file, the changed line and what each answer means", async () => {
      assert.match(
        await screen.shows(/Allow this/),
        /Edit app\.ts \(\+1 -1\).*\n +-const port = 80;\n +\+const port = 8080;/,
      );
      await screen.press(...keys.options);
      await screen.shows(/deny: change nothing[^]*once: allow exactly this[^]*session, 60 min: /);
      await screen.press(...keys.once);
      await result(0);
      assert.match(ws.read("src/app.ts"), /8080/);
    });

    await t.step("a command, which Decline denies", async () => {
      await screen.shows(/^ +mkdir -p build\/output\n.* in ~\/project\n[^]*Allow this/m);
      await screen.press(...keys.decline);
      assert.match(await result(1), /Denied by the person/);
    });

    await t.step("the largest change that we take to fit is all there", async () => {
      const shown = await screen.shows(/Create full\.txt[^]*Allow this/);
      assert.equal(shown.match(/^ +\+line \d+ \.+end$/gm).length, fitting);
      assert.doesNotMatch(shown, /NOT ALL SHOWN/);
      await screen.press(...keys.decline);
      await result(2);
    });

    await t.step("a longer one says so, and Enter does not approve it", async () => {
      await screen.shows(/Create long\.txt \(\+100 -0\).*\n +NOT ALL SHOWN: .*all of it\./);
      await screen.press(...keys.enter);
      await screen.shows(/./);
      if (!model.received[3]) await screen.press("Escape", "Escape");
      assert.match(await result(3), /Denied by the person|permission_required/);
      assert.deepEqual(["build", "full.txt", "long.txt"].filter((file) => ws.exists(file)), []);
    });
  });
}
