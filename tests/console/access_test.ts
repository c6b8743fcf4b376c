import assert from "node:assert/strict";
import { request } from "node:http";
import { dirname } from "node:path";
import { Access, LINK_MINUTES } from "../../src/console/access.ts";
import { KEY_HEADER } from "../../src/console/protocol.ts";
import { CONFINER, posixTest, run, testWith } from "../support/programs.ts";
import { Workspace } from "../support/workspace.ts";
import { StandInBrowser, startConsole, Visitor } from "./visitor.ts";

/** `fetch` does not let its caller choose the Host header. */
function statusOf(url: string, headers, body = "") {
  return new Promise((resolve, reject) => {
    request(url, { method: body ? "POST" : "GET", headers, agent: false }, (response) => {
      response.resume().on("end", () => resolve(response.statusCode));
    }).on("error", reject).end(body);
  });
}

Deno.test("only the person's page can use the console", async (t) => {
  await using ws = new Workspace();
  await using running = await startConsole(ws);
  const agent = await ws.connect();
  const visitor = await Visitor.enter(running.link);
  const write = { path: ws.path("a.txt"), content: "a" };
  const { ticket: id } = await agent.ticket("fs_write", write);
  const approve = (headers) =>
    statusOf(`${running.origin}/api/decide`, headers, JSON.stringify({ id, decision: "once" }));

  await t.step("a link works once", async () => {
    await assert.rejects(Visitor.enter(running.link), /used already/);
    await assert.rejects(Visitor.enter(`${running.origin}/#`), /used already/);
  });

  await t.step("a request needs the cookie, the key, and our own Host and Origin", async () => {
    const { cookie, origin, [KEY_HEADER]: key } = visitor.headers;
    assert.equal(await approve({ origin, cookie }), 401);
    assert.equal(await approve({ origin, [KEY_HEADER]: key }), 401);
    assert.equal(await approve({ origin, cookie, [KEY_HEADER]: cookie.split("=")[1] }), 401);
    assert.equal(await approve({ cookie, [KEY_HEADER]: key }), 403);
    for (const origin of ["http://127.0.0.1:1", "null", "https://example.com"]) {
      assert.equal(await approve({ ...visitor.headers, origin }), 403);
    }
    assert.equal(await approve({ ...visitor.headers, host: "example.com" }), 403);
    assert.equal(await statusOf(running.origin, { host: "example.com" }), 403);
    assert.equal(await statusOf(`${running.origin}/api/live`, visitor.headers), 405);
    await agent.ticket("fs_write", write);
  });

  await t.step("the page may load nothing from elsewhere, and cannot be framed", async () => {
    const response = await fetch(running.origin);
    await response.text();
    const policy = response.headers.get("content-security-policy");
    assert.match(policy, /default-src 'none'.*frame-ancestors 'none'/);
    assert.doesNotMatch(policy, /unsafe|https?:|\*/);
  });

  await t.step("bad requests get a message", async () => {
    await assert.rejects(visitor.ask("constructor"), /no such request/);
    await assert.rejects(
      visitor.ask("decide", { id, decision: "always" }),
      /not what the console's page sends/,
    );
    await assert.rejects(visitor.ask("decide", { id: "perm_0", decision: "once" }), /has expired/);
    const changes = [{ key: "security.secret_scanning_enabled", on: false }];
    await assert.rejects(visitor.ask("saveSettings", { changes }), /not what/);
  });

  await t.step("a link that was pasted into a file is redacted", async () => {
    const text = await agent.ok("fs_read", { path: ws.write("notes.txt", running.link) });
    assert.ok(!text.includes(running.link.slice(-64)), text);
  });

  await t.step("approving follows approval.channels", async () => {
    ws.configure({ approval: { channels: ["client"] } });
    await assert.rejects(visitor.ask("decide", { id, decision: "once" }), /Approving in the console is off/);
    ws.configure({});
    assert.equal(await approve(visitor.headers), 200);
    await agent.ok("fs_write", write);
  });

  await t.step("undo works whatever the channels, and is audited as the console's", async () => {
    ws.configure({ approval: { channels: ["dialog"] } });
    const { rows: [change] } = await visitor.ask("changes", { limit: 1 });
    const { token } = await visitor.ask("undo", { id: change.id });
    assert.deepEqual((await visitor.ask("live")).tickets, []);
    await visitor.ask("undo", { id: change.id, answer: { token, decision: "once" } });
    assert.ok(!ws.exists("a.txt"));
    const [row] = await visitor.ask("calls", { limit: 1 });
    assert.deepEqual([row.tool, row.principal, row.approval], ["history_undo", "console", "once by console"]);
  });

  await t.step("a port that is taken gets a message", async () => {
    const { code, stderr } = await ws.cli(["console", "--no-open", "--port", new URL(running.link).port]);
    assert.equal(code, 1);
    assert.match(stderr, /cannot listen on 127.0.0.1:\d+/);
  });
});

Deno.test("a link expires", () => {
  const access = new Access(1);
  const route = { view: "history" };
  assert.deepEqual(access.exchange(access.invite(route)).route, route);
  assert.equal(access.exchange(access.invite(route), Date.now() + LINK_MINUTES * 60_000), undefined);
});

posixTest("the link is in no process's arguments, and its file is the person's alone", async () => {
  await using ws = new Workspace();
  await using browser = new StandInBrowser(ws);
  await using _running = await startConsole(ws, { args: [], env: browser.env });
  const { file, link, pid } = await browser.next();
  assert.ok(file.startsWith(ws.state), file);
  assert.equal(Deno.statSync(file).mode & 0o777, 0o600);
  assert.ok(!(file + run("ps", ["-ww", "-o", "args=", "-p", String(pid)])).includes(link.slice(-64)));
});

testWith([CONFINER, "curl"], "a confined command with network access cannot approve", async () => {
  await using ws = new Workspace();
  ws.configure({ security: { paths_allow: [ws.home] } });
  await using browser = new StandInBrowser(ws);
  await using running = await startConsole(ws, { args: [], env: browser.env });
  const { file } = await browser.next();
  const asking = await ws.connect();
  const write = { path: ws.path("a.txt"), content: "a" };
  const { ticket } = await asking.ticket("fs_write", write);
  await asking.fails("fs_read", { path: file }, /own state/);

  ws.write(
    "try.sh",
    `cat ${dirname(file)}/*.html\n` +
      `curl -s --noproxy '*' -H 'Origin: ${running.origin}' -d '{"id":"${ticket}","decision":"once"}' ${running.origin}/api/decide\n`,
  );
  const agent = await ws.connect({ approve: "once" });
  const { text } = await agent.call("sh_exec", { command: "sh try.sh", working_dir: ws.root, network: true });
  assert.match(text, /has not been let in/);
  assert.doesNotMatch(text, /pmcl_|console_link/);
  await asking.ticket("fs_write", write);
});
