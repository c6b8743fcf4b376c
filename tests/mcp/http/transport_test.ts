import assert from "node:assert/strict";
import { broadRoot } from "../../../src/policy/broad_roots.ts";
import { eventually } from "../../support/programs.ts";
import { Workspace } from "../../support/workspace.ts";
import { stalls, TestProvider } from "../../tools/tasks/provider.ts";
import { HttpServer, INITIALIZE, JSON_RPC_HEADERS, send } from "./server.ts";

const SDKS = ["v1", "v2"] as const;
const PROXIED = { "x-forwarded-for": "203.0.113.7" };
const PING = { jsonrpc: "2.0", id: 2, method: "ping" };

Deno.test("serve --http", async (t) => {
  await using ws = new Workspace({
    files: { "a.txt": "alpha\n" },
    config: {
      http: {
        max_body_bytes: 100_000,
        allowed_hosts: ["Proxy.example"],
        allowed_origins: ["https://app.example/"],
      },
      log: { level: "DEBUG" },
    },
  });
  await using server = await HttpServer.start(ws);
  const { origin, url, key } = server;
  const status = async (address: string, options?) => (await send(address, options)).status;

  for (const sdk of SDKS) {
    await t.step(`a ${sdk} client gets the tools of stdio, and its answers count`, async () => {
      const agent = await server.connect({ sdk, approve: "deny" });
      assert.deepEqual(await agent.tools(), await (await ws.connect({ sdk })).tools());
      assert.match(await agent.ok("fs_read", { path: ws.path("a.txt") }), /alpha/);
      await agent.fails("fs_write", { path: ws.path(sdk), content: "no" }, /Denied by the person/);
      agent.approve = "once";
      await agent.ok("fs_write", { path: ws.path(sdk), content: "yes" });
      assert.deepEqual([ws.read(sdk), agent.prompts.length], ["yes", 2]);
    });

    await t.step(`behind a proxy, a ${sdk} client is not asked and gets a ticket`, async () => {
      const agent = await server.connect({ sdk, approve: "once", headers: PROXIED });
      await agent.ticket("fs_write", { path: ws.path("remote"), content: "x" });
      assert.deepEqual([agent.prompts, ws.exists("remote")], [[], false]);
    });
  }

  await t.step("the key goes in the path or in a header, and nothing else will do", async () => {
    assert.equal(await status(`${url}/`), 200);
    assert.equal(await status(`${origin}/mcp`, { headers: { authorization: `bearer ${key}` } }), 200);
    for (
      const wrong of [
        "",
        "/",
        `/${key}0`,
        `/${key.slice(0, -1)}`,
        `/${key.toUpperCase()}`,
        `?key=${key}`,
        "/%",
      ]
    ) {
      assert.equal(await status(`${origin}/mcp${wrong}`), 401, wrong);
    }
    for (const authorization of ["Bearer", "Bearer undefined", `Basic ${key}`, key]) {
      const { status, headers } = await send(`${origin}/mcp`, { headers: { authorization } });
      assert.deepEqual([status, headers["www-authenticate"]], [401, "Bearer"]);
    }
    assert.equal(await status(`${origin}/other/${key}`), 404);
  });

  await t.step("Host and Origin must be ours or listed", async () => {
    const { port } = new URL(origin);
    for (const host of ["rebound.example", `rebound.example:${port}`, "127.0.0.1:1", "x.trycloudflare.com"]) {
      assert.equal(await status(url, { headers: { host } }), 403, host);
      assert.equal(await status(`${origin}/health`, { method: "GET", headers: { host } }), 403);
    }
    for (
      const page of [
        "https://other.example",
        "null",
        "http://localhost:1",
        "https://app.example.other.example",
      ]
    ) {
      assert.equal(await status(url, { headers: { origin: page } }), 403, page);
    }
    for (
      const headers of [{ host: `LOCALHOST:${port}` }, { host: "proxy.example" }, { origin }, {
        origin: "https://app.example",
      }]
    ) {
      assert.equal(await status(url, { headers }), 200, JSON.stringify(headers));
    }
  });

  await t.step("the health check needs no key and tells nothing", async () => {
    assert.equal((await send(`${origin}/health`, { method: "GET" })).text, '{"status":"ok"}');
  });

  await t.step("bad requests are refused and the server goes on", async () => {
    const large = JSON.stringify({ ...PING, params: { pad: "x".repeat(100_000) } });
    assert.equal(await status(url, { body: large }), 413);
    assert.equal(await status(url, { body: large, headers: { "transfer-encoding": "chunked" } }), 413);
    for (const body of ["", "{", "null", "7", "[]", "{}", "[".repeat(20_000) + "]".repeat(20_000), PING]) {
      assert.equal(await status(url, { body }), 400, String(body).slice(0, 9));
    }
    assert.equal(await status(url, { headers: { "content-type": "text/plain" } }), 415);
    assert.equal(await status(url, { method: "PUT" }), 405);
    assert.equal(await status(url, { body: PING, headers: { "mcp-session-id": "made-up" } }), 404);
    assert.equal(await status(url), 200);
  });

  await t.step("grants belong to the key, and a new key starts without them", async () => {
    const write = (name: string) => ({ path: ws.path(name), content: "x" });
    await (await server.connect({ approve: "session" })).ok("fs_write", write("first"));
    const sameKey = await server.connect({ sdk: "v1" });
    await sameKey.ok("fs_write", write("second"));
    const session = (await send(url)).headers["mcp-session-id"];

    const newUrl = (await ws.cli(["keys", "rotate"])).stdout.trim();
    assert.equal((await ws.cli(["keys", "url"])).stdout.trim(), newUrl);
    assert.equal(await status(url), 401);
    await assert.rejects(sameKey.call("fs_write", write("third")));
    assert.equal(await status(newUrl, { body: PING, headers: { "mcp-session-id": session } }), 404);
    await (await server.connect({ url: newUrl })).ticket("fs_write", write("third"));
  });

  await t.step("status shows it, and a second server says that the port is taken", async () => {
    const { servers } = JSON.parse((await ws.cli(["status", "--json"])).stdout);
    const ours = servers.find(({ transport }) => transport === "http");
    assert.deepEqual([ours.pid, ours.addresses], [server.child.pid, [`${origin}/mcp`]]);
    const second = await ws.cli(["serve", "--http", "--port", new URL(origin).port]);
    assert.deepEqual([second.code, /is in use/.test(second.stderr)], [1, true]);
  });

  await t.step("it stops with clients connected, having shown and stored the key nowhere else", async () => {
    server.child.kill("SIGTERM");
    await server.ended;
    assert.match(server.stdout + server.stderr, /^Serving MCP at .*\n(Refused .*\n)+$/);
    assert.doesNotMatch(server.stderr, new RegExp(key.slice(8, 24), "i"));
    for (const { name, isFile } of Deno.readDirSync(`${ws.state}/data`)) {
      if (isFile && !name.endsWith("-shm")) {
        assert.doesNotMatch(ws.read(`../.personal-mcp/data/${name}`), /pmcp_/);
      }
    }
    if (Deno.build.os === "windows") return;
    assert.deepEqual([server.code, Deno.statSync(`${ws.state}/secrets.json`).mode & 0o777], [0, 0o600]);
  });
});

Deno.test("the limits on requests and sessions", async (t) => {
  await using provider = new TestProvider();
  await using ws = provider.workspace({
    config: { http: { max_concurrent_requests: 1, max_sessions: 2, trust_remote_answers: true } },
  });
  await using server = await HttpServer.start(ws);
  const { url } = server;
  const inSession = (id: string) => ({ body: PING, headers: { "mcp-session-id": id } });
  const open = async () => (await send(url)).headers["mcp-session-id"];

  await t.step("an idle session gives way, and one with an open stream does not", async () => {
    const [oldest, second, third] = [await open(), await open(), await open()];
    assert.equal((await send(url, inSession(oldest))).status, 404);
    const streams = await Promise.all(
      [second, third].map((id) => fetch(url, { headers: { ...JSON_RPC_HEADERS, "mcp-session-id": id } })),
    );
    const refused = await send(url, { body: INITIALIZE });
    assert.deepEqual([refused.status, /max_sessions/.test(refused.text)], [503, true]);
    await streams[0].body.cancel();
    await eventually(open);
    assert.equal((await send(url, inSession(third))).status, 200);
    assert.equal((await send(url, { ...inSession(third), method: "DELETE" })).status, 200);
    assert.equal((await send(url, inSession(third))).status, 404);
    await streams[1].text();
  });

  await t.step("each request of a batch counts, and its notifications do not", async () => {
    const session = inSession(await eventually(open));
    const status = async (...body) => (await send(url, { ...session, body })).status;
    assert.equal(await status(PING, { ...PING, id: "second" }), 503);
    await eventually(async () =>
      await status(PING, { jsonrpc: "2.0", method: "notifications/initialized" }) === 200
    );
  });

  await t.step("a full server refuses new work, but takes the answer that ends old work", async () => {
    let refused;
    const approve = async () => {
      refused = await send(url);
      return "once";
    };
    const agent = await server.connect({ sdk: "v1", approve, headers: PROXIED });
    await agent.ok("fs_write", { path: ws.path("a"), content: "x" });
    assert.deepEqual([refused.status, refused.headers["retry-after"]], [503, "1"]);
    assert.match(refused.text, /max_concurrent_requests/);
  });

  for (const sdk of SDKS) {
    await t.step(`a call that a ${sdk} client cancels stops, and gives its place back`, async () => {
      const [caller, slow] = [new AbortController(), stalls()];
      const agent = await server.connect({ sdk });
      provider.play(slow);
      const call = agent.call("list_models", { provider: "test", live: true }, { signal: caller.signal });
      await eventually(() => slow.open);
      assert.equal((await send(url, { body: PING })).status, 503);
      caller.abort();
      await assert.rejects(call);
      await eventually(async () => !slow.open && (await send(url, { body: PING })).status === 400, 10);
      await agent.close();
    });
  }
});

Deno.test("a running server follows its config", async () => {
  await using ws = new Workspace();
  await using server = await HttpServer.start(ws);
  const idle = (await send(server.url)).headers["mcp-session-id"];
  const agents = await Promise.all(SDKS.map((sdk) => server.connect({ sdk })));
  const told = new Set();
  for (const agent of agents) {
    agent.client.fallbackNotificationHandler = ({ method }) => told.add(`${agents.indexOf(agent)} ${method}`);
  }
  await agents[1].client.listen({ toolsListChanged: true });

  ws.configure({ tasks: { enabled: true }, http: { session_idle_seconds: 1 } });
  await eventually(() => told.size === 2);
  assert.deepEqual([...told].sort(), [0, 1].map((i) => `${i} notifications/tools/list_changed`));
  for (const agent of agents) await agent.ok("tasks_status");
  await new Promise((resolve) => setTimeout(resolve, 1100));
  assert.equal((await send(server.url, { body: PING, headers: { "mcp-session-id": idle } })).status, 404);

  ws.configure({ security: { paths_allow: ["~"] } });
  await eventually(async () => /too broad/.test((await send(server.url)).text));
});

Deno.test("it refuses to start with the home folder or a disk as a root", async () => {
  await using ws = new Workspace({ config: { security: { paths_allow: ["~"] } } });
  const { code, stderr } = await ws.cli(["serve", "--http", "--port", "0"]);
  assert.deepEqual([code, stderr.includes(`HTTP is refused while ${ws.home} is`)], [1, true]);

  const broad = (os, home, roots) => roots.filter((root) => broadRoot({ os, home, roots: [root] }));
  const posix = ["/", "/home", "/home/u", "/mnt/c", "/Volumes/Disk"];
  assert.deepEqual(
    broad("linux", "/home/u", [...posix, "/home/u/code", "/home/u2", "/mnt/c/code", "/srv"]),
    posix,
  );
  const windows = ["C:\\", "D:\\", "c:\\users", "C:\\USERS\\U", "\\\\host\\share\\"];
  assert.deepEqual(
    broad("windows", "C:\\Users\\u", [...windows, "D:\\code", "\\\\host\\share\\code"]),
    windows,
  );
});
