import assert from "node:assert/strict";
import { setTimeout as delay } from "node:timers/promises";
import * as fc from "fast-check";
import { formText } from "../../src/approval/form_text.ts";
import { KNOWN_HOSTS } from "../../src/mcp/known_hosts.ts";
import { TOKEN } from "../support/secrets.ts";
import { eventually, posixTest } from "../support/programs.ts";
import { Workspace } from "../support/workspace.ts";

const never = () => new Promise(() => {});

/** A stand-in for zenity, which keeps what it shows and presses the button that the test names. */
function desktop(ws) {
  const [screen, button] = [ws.path("../screen"), ws.path("../button")];
  const script =
    `#!/bin/sh\ncat >> ${screen}\nuntil [ -s ${button} ]; do sleep 0.1; done\ncat ${button}\nrm ${button}\n`;
  Deno.chmodSync(ws.write("../tools/zenity", script), 0o755);
  return {
    env: { DISPLAY: "none", PATH: `${ws.path("../tools")}:${Deno.env.get("PATH")}` },
    has: (text) => ws.exists("../screen") && ws.read("../screen").includes(text),
    async click(label) {
      ws.write("../button", label);
      await eventually(() => !ws.exists("../button"));
    },
  };
}
const withDialog = (more = {}) => ({ approval: { channels: ["client", "dialog", "terminal"], ...more } });

Deno.test("a small form fits its window, and shows every changed character or says that it does not", () => {
  const lines = fc.array(fc.stringMatching(/^[a-z 漢]{0,100}$/), { minLength: 1, maxLength: 14 });
  const squeezed = (text) => text.replace(/[\s↪]/g, "");
  const hosts = fc.constantFrom(...KNOWN_HOSTS.values());
  fc.assert(
    fc.property(lines, fc.boolean(), fc.nat(2), hosts, (text, isCommand, count, { window }) => {
      const path = `/home/me/${"deep/".repeat(20)}app.ts`;
      const warnings = Array(count).fill("It cannot be undone. ".repeat(5));
      const patch = `@@ -0,0 +1 @@\n${text.map((line) => `+${line}`).join("\n")}`;
      const preview = isCommand
        ? { title: "Run a command", body: text.join("\n"), details: ["Folder: /home/me/app"], warnings }
        : { title: `Create ${path}`, diffs: [{ path, patch }], warnings };
      const request = { operation: isCommand ? "execute" : "write", preview };
      const { message, complete } = formText(request, { window, home: "/home/me", whereToRead: "look" });
      const rows = message.split("\n");
      assert.ok(rows.length <= window.lines);
      for (const row of rows) assert.ok(row.replaceAll("漢", "xx").length <= window.columns, row);
      assert.equal(rows.slice(0, 2).includes("NOT ALL SHOWN: look"), !complete);
      if (complete) { for (const line of text) assert.ok(squeezed(message).includes(squeezed(line))); }
      assert.equal(message.split("WARNING").length - 1, count);
    }),
    { seed: 19, numRuns: 300 },
  );
});

posixTest("forms in a host that shows four lines", async (t) => {
  const long = `${"const a = 1; ".repeat(20)}debug = false; ${"const b = 2; ".repeat(20)}`;
  await using ws = new Workspace({
    files: { "src/app.ts": `one\ntwo\n    port = 80;\n${long}\n`, "token.json": `{"a": "${TOKEN}"}` },
    config: withDialog(),
  });
  const screen = desktop(ws);
  const agent = await ws.connect({ name: "claude-code", env: screen.env, approve: "once" });
  const path = ws.path("src/app.ts");
  const rows = () => agent.prompts.at(-1).message.split("\n");
  const write = (name, content = "x") => ["fs_write", { path: ws.path(name), content }];

  await t.step("the substance comes first, and the first option denies", async () => {
    await agent.ok("fs_edit", { path, old_str: "80", new_str: "8080" });
    assert.deepEqual(rows(), ["Edit app.ts (+1 -1) in ~/project/src", "-port = 80;", "+port = 8080;"]);
    assert.deepEqual([agent.field.enum, agent.field.default], [["deny", "once", "session"], undefined]);
    assert.match(agent.field.enumNames[2], /^session, 60 min: .*~\/project\/src/);
    await agent.ok("fs_edit", { path, old_str: "false", new_str: "true" });
    assert.match(rows().slice(1).join("\n"), /^-….*debug = false.*…\n\+….*debug = true.*…$/);
    await agent.ok("sh_exec", { command: "mkdir made", working_dir: ws.root });
    assert.deepEqual([rows()[0], rows()[1].endsWith(" in ~/project")], ["mkdir made", true]);
    assert.ok(!screen.has("app.ts") && !screen.has("mkdir"));
  });

  await t.step("what does not fit opens in the dialog too, and the last word counts", async () => {
    agent.approve = async () => {
      await eventually(() => screen.has("+last line"));
      await screen.click("Allow once");
      await eventually(async () => (await agent.json("security_stats")).pending === 0);
      return "deny";
    };
    await agent.fails(...write("long", `${"line\n".repeat(9)}last line\n`), /^Denied/);
    assert.match(rows()[1], /^NOT ALL SHOWN: read it in the dialog/);
    assert.ok(!ws.exists("long"));
  });

  await t.step("a rewrite shows new text as well as old, and a lost binary is named", async () => {
    const dry = await ws.connect({ name: "claude-code", approve: "deny" });
    const lines = (word) => `${word}\n`.repeat(5);
    const shown = async (old) => {
      await dry.fails("fs_write", { path: ws.write("rewritten", old), content: lines("new") }, /^Denied/);
      return dry.prompts.at(-1).message.split("\n").slice(2);
    };
    assert.deepEqual(await shown(lines("old")), ["-old", "+new"]);
    assert.match((await shown(new Uint8Array([0, 1, 255]))).join(), /old content is not text.*\+new/);
  });

  await t.step("the person's Decline denies, and their Escape opens no second prompt", async () => {
    agent.approve = () => delay(450, "decline");
    await agent.fails(...write("declined"), /^Denied by the person/);
    agent.approve = () => delay(450, "cancel");
    await agent.ticket(...write("escaped"));
    assert.ok(!screen.has("declined") && !screen.has("escaped"));
  });

  await t.step("notes on a JSON result are a block of their own", async () => {
    const { content } = await agent.call("fs_read", { path: ws.path("token.json"), wait_for_previous: true });
    assert.match(JSON.parse(content[0].text).a, /^\[REDACTED/);
    assert.match(content[1].text, /^--- Security Scan ---/);
  });
});

Deno.test("a host that counts lines gets pages that it shows whole", async () => {
  const lines = Array.from({ length: 5000 }, (_, i) => `r${i}`);
  await using ws = new Workspace({ files: { a: lines.join("\n") } });
  const agent = await ws.connect({ name: "opencode", sdk: "v1" });
  const pages = [await agent.ok("fs_read", { path: ws.path("a") })];
  for (let id; (id = /output_more\(id="(\w+)"/.exec(pages.at(-1))?.[1]);) {
    pages.push(await agent.ok("output_more", { id }));
  }
  assert.ok(pages.every((page) => page.split("\n").length <= 2000));
  assert.deepEqual(pages.join("\n").match(/^r\d+$/gm), lines);
});

posixTest("slow and missing answers", async () => {
  const cases = [];
  for (const sdk of ["v1", "v2"]) {
    cases.push(async function expiredForm() {
      await using ws = new Workspace({ config: { approval: { ticket_seconds: 1 } } });
      const agent = await ws.connect({ sdk, approve: () => delay(1200, "once") });
      await agent.fails(
        "fs_write",
        { path: ws.path("a"), content: "x" },
        /expired before the person answered/,
      );
      assert.deepEqual([agent.prompts.length, ws.exists("a")], [1, false]);
    }, async function silentHost() {
      await using ws = new Workspace({ config: withDialog({ dialog_wait_seconds: 15 }) });
      const screen = desktop(ws);
      const agent = await ws.connect({ sdk, env: screen.env, approve: never });
      const write = ["fs_write", { path: ws.path("first"), content: "x" }];
      const first = agent.call(...write).catch(() => {});
      await eventually(() => screen.has("first"));
      await screen.click("Allow once");
      // In the newer revision, only the client can resume a call.
      await (sdk === "v1" ? first : agent.ok(...write));
      assert.ok(ws.exists("first"));

      const progress = [];
      const onprogress = ({ message }) => progress.push(message);
      const second = agent.ok("fs_write", { path: ws.path("second"), content: "x" }, { onprogress });
      await eventually(() => progress.some((message) => /dialog on your desktop/.test(message)));
      await screen.click("Allow once");
      await second;
      assert.equal(agent.prompts.length, 1);
    });
  }
  cases.push(async function silentHostWithoutADesktop() {
    await using ws = new Workspace({ config: { approval: { dialog_wait_seconds: 0 } } });
    const answer = Promise.withResolvers();
    const agent = await ws.connect({ sdk: "v1", approve: () => answer.promise });
    const write = (name) => ["fs_write", { path: ws.path(name), content: "x" }];
    await agent.ticket(...write("a"));
    await agent.ticket(...write("b"));
    assert.equal(agent.prompts.length, 1);
    answer.resolve("once");
    await eventually(async () => (await agent.json("security_stats")).pending === 1);
    await agent.ok(...write("a"));
    await agent.ok(...write("b"));
    assert.equal(agent.prompts.length, 2);
  }, async function lateClickOnACommand() {
    await using ws = new Workspace({ config: withDialog() });
    const screen = desktop(ws);
    const agent = await ws.connect({ env: screen.env });
    const command = ["sh_exec", { command: "mkdir late", working_dir: ws.root, timeout: 50 }];
    const reply = agent.ticket(...command);
    await eventually(() => screen.has("mkdir late"));
    await delay(8100);
    await screen.click("Allow once");
    assert.match((await reply).message, /approved it.*Repeat this call now/);
    assert.ok(!ws.exists("late"));
    await agent.ok(...command);
    assert.ok(ws.exists("late"));
  });
  // They only wait, so they wait together.
  await Promise.all(cases.map((run) => run()));
});
