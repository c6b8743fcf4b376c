import assert from "node:assert/strict";
import { dirname } from "node:path";
import { eventually, posixTest } from "../../support/programs.ts";
import { Workspace } from "../../support/workspace.ts";
import { stalls, TestProvider } from "../../tools/tasks/provider.ts";
import { HttpServer, Running, send } from "./server.ts";

const QUICK = "https://calm-blue-lake.trycloudflare.com";
const PUBLIC_URL = /https:\/\/\S+\/mcp\/\w+\n/;

/** What cloudflared prints on standard error when it opens a quick tunnel. */
const OPENS = `
  echo "INF Requesting new quick Tunnel on trycloudflare.com..." >&2
  echo "INF |  Your quick Tunnel has been created! Visit it at (it may take some time to be reachable):  |" >&2
  echo "INF |  ${QUICK}  |" >&2
  while [ ! -e "$HOME/fail" ]; do sleep 0.05; done
  cat "$HOME/fail" >&2; exit 3`;

/** Puts a stand-in for cloudflared first on the PATH. It notes how it was started, and connects to nothing. */
function standIn(ws: Workspace, script: string) {
  const notes = `printf '%s\\n' "$@" > "$HOME/args"; env > "$HOME/env"; echo $$ > "$HOME/pid"`;
  const program = ws.write("../bin/cloudflared", `#!/bin/sh\n${notes}\n${script}\n`);
  Deno.chmodSync(program, 0o755);
  return { env: { PATH: `${dirname(program)}:/usr/bin:/bin` } };
}

async function started(ws: Workspace) {
  const pid = await eventually(() => ws.exists("../pid") && Number(ws.read("../pid")));
  Deno.removeSync(ws.path("../pid"));
  const args = ws.read("../args").trim().split("\n");
  return { pid, args, origin: args[args.indexOf("--url") + 1] };
}

posixTest("a quick tunnel to a running server", async (t) => {
  await using provider = new TestProvider();
  await using ws = provider.workspace({ files: { "a.txt": "alpha" } });
  const options = standIn(ws, OPENS);
  await using server = await HttpServer.start(ws);
  await using tunnel = new Running(ws, ["tunnel"], options);
  const url = new URL((await tunnel.printed(PUBLIC_URL)).trim());
  const { pid, args } = await started(ws);
  const arriving = server.origin + url.pathname;

  await t.step("prints its address, and tells cloudflared no key", () => {
    assert.equal(url.origin, QUICK);
    const config = `${ws.state}/data/cloudflared.yml`;
    assert.deepEqual(args, ["tunnel", "--config", config, "--no-autoupdate", "--url", server.origin]);
    assert.doesNotMatch(ws.read("../env") + Deno.readTextFileSync(config), /pmcp_/);
  });

  await t.step("its host is let in, and gets JSON instead of a stream", async () => {
    const { status, headers } = await send(arriving, { headers: { host: url.host } });
    assert.deepEqual([status, headers["content-type"]], [200, "application/json"]);
    assert.ok((await ws.cli(["status"])).stdout.includes(`${QUICK}/mcp`));
  });

  await t.step(
    "hosted clients' origins are let in there only, and a refusal is printed with its reason",
    async () => {
      const status = async (headers, more = {}) => (await send(arriving, { headers, ...more })).status;
      for (const origin of ["https://claude.ai", "https://chatgpt.com"]) {
        assert.deepEqual([await status({ host: url.host, origin }), await status({ origin })], [200, 403]);
      }
      assert.equal(await status({ host: url.host, origin: "https://claude.ai.example" }), 403);
      const session = (await send(arriving, { headers: { host: url.host } })).headers["mcp-session-id"];
      assert.equal(await status({ host: url.host, "mcp-session-id": session }, { method: "GET" }), 405);
      await eventually(() => /Refused GET .* 405: A quick tunnel/.test(tunnel.stderr));
      assert.match(
        tunnel.stderr,
        /Refused POST \/mcp\/<key> .*origin https:\/\/claude.ai.example\) with 403: This Origin/,
      );
      assert.equal(tunnel.stderr.match(/Refused/g).length, 4);
      assert.doesNotMatch(tunnel.stderr + server.stderr, /pmcp_/);
    },
  );

  await t.step("the holder of its key is remote wherever it comes from, and has no local grant", async () => {
    await (await server.connect({ approve: "session" })).ok("fs_write", {
      path: ws.path("local"),
      content: "x",
    });
    for (const sdk of ["v1", "v2"] as const) {
      const agent = await server.connect({ url: arriving, sdk, approve: "once" });
      assert.match(await agent.ok("fs_read", { path: ws.path("a.txt") }), /alpha/);
      await agent.ticket("fs_write", { path: ws.path("remote"), content: "x" });
      assert.deepEqual([agent.prompts, ws.exists("remote")], [[], false]);
    }
  });

  await t.step(
    "a call that waits for JSON is answered when it is cancelled or its session ends",
    async () => {
      const opened = await send(arriving, { headers: { host: url.host } });
      const headers = { host: url.host, "mcp-session-id": opened.headers["mcp-session-id"] };
      const params = { name: "list_models", arguments: { provider: "test", live: true } };
      const cancel = {
        body: { jsonrpc: "2.0", method: "notifications/cancelled", params: { requestId: 7 } },
      };
      for (const [ending, expected] of [[cancel, /Cancelled/], [{ method: "DELETE" }, /session has ended/]]) {
        const slow = stalls();
        provider.play(slow);
        const answer = send(arriving, {
          headers,
          body: { jsonrpc: "2.0", id: 7, method: "tools/call", params },
        });
        await eventually(() => slow.open);
        await send(arriving, { headers, ...ending });
        assert.match((await answer).text, expected);
        await eventually(() => !slow.open);
      }
    },
  );

  await t.step("a second tunnel is refused", async () => {
    assert.match((await ws.cli(["tunnel"], options)).stderr, /already open/);
  });

  await t.step("it closes when its server stops", async () => {
    server.child.kill("SIGTERM");
    assert.equal(await tunnel.ended, 1);
    assert.match(tunnel.stderr, /stopped, so the tunnel is closed/);
    assert.throws(() => Deno.kill(pid, 0), Deno.errors.NotFound);
  });
});

posixTest("a tunnel's key opens nothing once the tunnel is closed", async () => {
  await using ws = new Workspace();
  await using server = await HttpServer.start(ws);
  await using tunnel = new Running(ws, ["tunnel"], standIn(ws, OPENS));
  const arriving = server.origin + new URL((await tunnel.printed(PUBLIC_URL)).trim()).pathname;
  assert.equal((await send(arriving)).status, 200);
  tunnel.child.kill("SIGINT");
  await tunnel.ended;
  assert.equal((await send(arriving)).status, 401);
});

posixTest("a named tunnel serves by itself, with a new key unless told otherwise", async () => {
  await using ws = new Workspace();
  const options = standIn(ws, OPENS);
  const open = async (...more: string[]) => {
    await using tunnel = new Running(ws, [
      "tunnel",
      "--name",
      "mine",
      "--hostname",
      "MCP.example.com",
      ...more,
    ], options);
    const url = new URL((await tunnel.printed(PUBLIC_URL)).trim());
    const { pid, args, origin } = await started(ws);
    assert.deepEqual([url.origin, args.slice(-4)], ["https://mcp.example.com", [
      "run",
      "--url",
      origin,
      "mine",
    ]]);
    assert.equal((await send(origin + url.pathname, { headers: { host: url.host } })).status, 200);
    tunnel.child.kill("SIGINT");
    assert.equal(await tunnel.ended, 0);
    assert.throws(() => Deno.kill(pid, 0), Deno.errors.NotFound);
    return url.href;
  };
  const first = await open();
  assert.equal(await open("--same-key"), first);
  assert.notEqual(await open(), first);
});

posixTest("when cloudflared fails, its words are passed on without the key", async () => {
  await using ws = new Workspace();
  const offline = standIn(
    ws,
    `echo 'failed to request quick Tunnel: Post "https://api.trycloudflare.com/tunnel"' >&2; exit 1`,
  );
  const { code, stdout, stderr } = await ws.cli(["tunnel"], offline);
  assert.deepEqual([code, stdout], [1, ""]);
  assert.match(stderr, /cloudflared ended with code 1\.\nfailed to request/);

  await using tunnel = new Running(ws, ["tunnel"], standIn(ws, OPENS));
  Deno.renameSync(
    ws.write("../log", `ERR Request failed dest=${await tunnel.printed(PUBLIC_URL)}`),
    ws.path("../fail"),
  );
  assert.equal(await tunnel.ended, 1);
  assert.match(tunnel.stderr, /code 3.*dest=\S+\/mcp\/<key>\n$/s);
  assert.match((await ws.cli(["tunnel", "--name", "mine"], offline)).stderr, /both --name and --hostname/);
});
