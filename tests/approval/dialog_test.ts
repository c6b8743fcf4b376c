import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { runInNewContext } from "node:vm";
import { orUndefined } from "../../src/base/failure.ts";
import { dialogPrograms } from "../../src/platform/dialog.ts";
import { startDisplay } from "../support/display.ts";
import { eventually, findProgram, posixTest, testWith } from "../support/programs.ts";
import { Workspace } from "../support/workspace.ts";

const withDialog = (seconds) => ({
  approval: { channels: ["client", "dialog", "terminal"], dialog_wait_seconds: seconds },
});

testWith(["zenity", "Xvfb", "xdotool"], "a real dialog", async (t) => {
  await using display = await startDisplay();
  await using ws = new Workspace({ config: withDialog(45) });
  const agent = await ws.connect({ env: display.env });
  const write = (name) => ["fs_write", { path: ws.path(name), content: "new" }];
  const findWindow = () => {
    try {
      return display.xdotool("search", "--onlyvisible", "--name", "personal-mcp: allow").trim();
    } catch {
      return "";
    }
  };
  /** A window can be mapped before it takes input, so the gesture is repeated until the window goes. */
  const answer = async (gesture) => {
    const window = await eventually(findWindow);
    await eventually(() => {
      try {
        display.xdotool(...gesture(window));
      } catch {
        // It closed just now.
      }
      return findWindow() !== window;
    });
  };
  const clickAllowOnce = (window) => ["mousemove", "--window", window, 440, 495, "click", 1];

  await t.step("one click finishes a write in one call", async () => {
    await Promise.all([agent.ok(...write("a")), answer(clickAllowOnce)]);
    assert.equal(ws.read("a"), "new");
  });

  await t.step("Enter denies", async () => {
    await Promise.all([
      agent.fails(...write("b"), /^Denied by the person/),
      answer((window) => ["windowfocus", window, "key", "Return"]),
    ]);
    assert.ok(!ws.exists("b"));
  });

  await t.step("after a late click the repeated call needs no code", async () => {
    ws.configure(withDialog(0));
    const hurried = await ws.connect({ env: display.env, approve: "decline" });
    await hurried.ticket(...write("c"));
    await answer(clickAllowOnce);
    await eventually(async () => (await hurried.json("security_stats")).pending === 0);
    await hurried.ok(...write("c"));
    assert.equal(ws.read("c"), "new");
  });
});

testWith(
  ["kdialog", "Xvfb", "xdotool"],
  "kdialog keeps its choices on screen, and shows a long diff in full",
  async () => {
    await using display = await startDisplay();
    await using ws = new Workspace({ config: withDialog(45) });
    Deno.mkdirSync(ws.path("../tools"));
    Deno.symlinkSync(findProgram("kdialog"), ws.path("../tools/kdialog"));
    const agent = await ws.connect({ env: { ...display.env, PATH: ws.path("../tools") } });
    const content = `${"wide <b> \\n ".repeat(60)}END\n${"line\n".repeat(6000)}`;
    const reply = agent.fails("fs_write", { path: ws.path("a"), content }, /^Denied/);
    const search = () =>
      orUndefined(() => display.xdotool("search", "--onlyvisible", "--name", "personal-mcp: allow").trim());
    /** Waits for the next window, presses keys in it, and returns its size. */
    const use = async (...keys) => {
      const window = await eventually(search);
      const size = /(\d+)x(\d+)/.exec(display.xdotool("getwindowgeometry", window)).slice(1).map(Number);
      await eventually(
        () => (orUndefined(() => display.xdotool("windowfocus", window, "key", ...keys)),
          search() !== window),
      );
      return size;
    };
    const [width, height] = await use("Home", "Down", "Return");
    assert.ok(width <= 1000 && height <= 700, `${width}x${height}`);
    assert.deepEqual(await use("Escape"), [860, 520]);
    await use("Return");
    await reply;
  },
);

posixTest("approval by code", async (t) => {
  await using ws = new Workspace({ config: withDialog(0) });
  // Stands in for the person's eyes: it keeps what the dialog shows, and its arguments, and stays open.
  const screen = ws.path("../screen");
  Deno.chmodSync(
    ws.write("../tools/zenity", `#!/bin/sh\necho "$@" >> ${screen}.args\ncat >> ${screen}\nexec sleep 60\n`),
    0o755,
  );
  const env = { DISPLAY: "none", PATH: `${ws.path("../tools")}:${Deno.env.get("PATH")}` };
  const allCodes = [];
  const open = async (agent, ...call) => {
    const reply = await agent.ticket(...call);
    const shown = new RegExp(`${reply.ticket}:\n(\\d{6}) \\(single\\)(?: or (\\d{6}))?`);
    const [, single, session] = await eventually(() =>
      ws.exists("../screen") && shown.exec(ws.read("../screen"))
    );
    allCodes.push(single, session ?? single);
    assert.doesNotMatch(JSON.stringify(reply), new RegExp(`\\b${single}\\b`));
    return { ticket_id: reply.ticket, single, session };
  };

  for (const sdk of ["v1", "v2"]) {
    await t.step(`ticket, code, repeat (${sdk})`, async () => {
      const agent = await ws.connect({ sdk, env });
      const write = (name) => ["fs_write", { path: ws.path(sdk, name), content: "..." }];
      const { ticket_id, single, session } = await open(agent, ...write("notas.txt"));
      await agent.fails(
        "fs_approve",
        { ticket_id, confirm_code: single, level: "session" },
        /^Invalid or missing confirmation code/,
      );
      assert.match(
        await agent.ok("fs_approve", { ticket_id, confirm_code: session, level: "session" }),
        /^Granted session access to/,
      );
      await agent.fails("fs_approve", { ticket_id, confirm_code: session }, /^Ticket already approved/);
      await agent.ok(...write("notas.txt"));
      await agent.ok(...write("more/notes.txt"));

      const remove = ["fs_delete", { path: ws.write(`${sdk}/.bashrc`, "") }];
      const removal = await open(agent, ...remove);
      const approval = { ticket_id: removal.ticket_id, confirm_code: removal.single, level: "session" };
      assert.match(await agent.ok("fs_approve", approval), /^Granted single/);
      await agent.ok(...remove);
      assert.ok(!ws.exists(`${sdk}/.bashrc`));
    });
  }

  await t.step("wrong guesses are counted across tickets", async () => {
    const agent = await ws.connect({ env });
    const tickets = [];
    for (const name of ["x", "y", "z"]) {
      tickets.push(await open(agent, "fs_write", { path: ws.path(name), content: "" }));
    }
    for (let guess = 1; guess <= 10; guess++) {
      await agent.fails(
        "fs_approve",
        { ticket_id: tickets[guess % 2].ticket_id, confirm_code: "wrong" },
        guess < 10 ? /^Invalid/ : /^Ticket locked/,
      );
    }
    await agent.fails(
      "fs_approve",
      { ticket_id: tickets[2].ticket_id, confirm_code: tickets[2].single },
      /^Ticket locked/,
    );
  });

  await t.step("no code is in a stored file or a process argument", () => {
    const stored = [...Deno.readDirSync(ws.path("../.personal-mcp/data"))].filter(({ isFile }) => isFile);
    const text = [
      ...stored.map(({ name }) => ws.read(`../.personal-mcp/data/${name}`)),
      ws.read("../screen.args"),
    ].join();
    assert.ok(text.includes("fs_approve"));
    assert.doesNotMatch(text, new RegExp(`\\b(${allCodes.join("|")})\\b`));
  });
});

Deno.test("on every OS the text of a dialog stays data", () => {
  const text = `"; do shell script "x" $(x) \`x\` <b>\\n\u2028`;
  const dialog = {
    title: "t",
    text,
    privateText: "123456",
    safeButton: "Deny",
    otherButtons: ["Allow once"],
  };
  const programsOn = (os) =>
    dialogPrograms(dialog, { os, home: "", env: (name) => name === "DISPLAY" ? ":0" : undefined });
  const shown = `${text}\n\n123456`;

  const [zenity, kdialog] = programsOn("linux");
  assert.equal(zenity.input, shown);
  assert.ok(!kdialog.args.join().includes("<b>"));
  assert.equal(runInNewContext(`${programsOn("darwin")[0].input.split("\nObjC")[0]} dialog.text`), shown);
  assert.equal(JSON.parse(Buffer.from(programsOn("windows")[0].input, "base64").toString()).text, shown);
  for (const { args } of ["linux", "darwin", "windows"].flatMap(programsOn)) {
    assert.ok(!args.join().includes("123456"));
  }
});
