import assert from "node:assert/strict";
import { DatabaseSync } from "node:sqlite";
import { curlHosts } from "../../src/commands/verdicts/curl.ts";
import { needsNetwork } from "../../src/commands/verdicts/known_needs.ts";
import { parsePosix } from "../../src/commands/verdicts/posix.ts";
import { judge } from "../../src/commands/verdicts/verdict.ts";
import { commands } from "../../src/config/sections/commands.ts";
import { git, testWith } from "../support/programs.ts";
import { TOKEN } from "../support/secrets.ts";
import { Workspace } from "../support/workspace.ts";
import { exec, project } from "./support.ts";

const lines = (text) => text.trim().split("\n").map((line) => line.trim());
const findingsOf = (line) => judge(parsePosix(line, "bash"), { lists: commands.parse({}) }).findings;

Deno.test("well-known commands ask for the network, and others do not", () => {
  const online = (background) => (line) =>
    needsNetwork(findingsOf(line), { background, isInstalled: (name) => name === "tsc" });
  const fetching = lines(`
    npm i -D x
    cd a && timeout 60 npm ci | tail
    npm --prefix web install
    yarn
    npx create-vite app
    .venv/bin/python3 -m pip install -r requirements.txt
    uv pip install x
    git -C a fetch --all
    git clone https://example.com/a.git b
    go mod tidy
    curl -s localhost:3000/api`);
  assert.deepEqual(fetching.filter(online(false)), fetching);
  const local = lines(`
    npm test
    npm run install-hooks
    npm ci --offline
    npx tsc --noEmit
    pip install --no-index ./a.whl
    git clone . ../b
    git commit -m "fetch the server"
    curl --version
    node server.js & sleep 1; curl localhost:3000; kill %1
    npm run dev`);
  assert.deepEqual(local.filter(online(false)), []);
  const servers = lines(`
    npm run dev
    PORT=3000 node x.js
    python3 -u app.py
    python -m http.server
    uv run flask run
    ./a.out 8080
    go run .`);
  assert.deepEqual(servers.filter(online(true)), servers);
  const watchers = lines(
    "npm test -- --watch\n make -j2 > /dev/null\n tail -f server.log\n pytest tests/test_server.py",
  );
  assert.deepEqual(watchers.filter(online(true)), []);
});

Deno.test("curl's hosts are known only if nothing can choose another", () => {
  const hosts = (line) => curlHosts(findingsOf(line)[0].command.args)?.join();
  const known = lines(String.raw`
    curl -sS -o /dev/null -w '%{http_code}' http://A.test:80/x
    curl -fsSL a.test/p?q=1
    curl -XPOST -H "X: $y" -d '{"u":"http://b.test"}' "a.test/$id"`);
  for (const line of known) assert.equal(hosts(line), "a.test", line);
  assert.equal(hosts("curl a.test b.test"), "a.test,b.test");
  const unknown = lines(`
    curl -x b.test a.test
    curl -sK config a.test
    curl --resolve a.test:80:b.test a.test
    curl a.test@b.test
    curl a.test:80@b.test
    curl "a.test$rest"
    curl a.test/$rest
    curl -d $data a.test
    curl -d * a.test
    curl "http://{a,b}.test"`);
  for (const line of unknown) assert.equal(hosts(line), undefined, line);
});

testWith(
  ["bwrap", "git", "perl", "curl", "ps"],
  "one answer covers an hour's work in a project",
  async (t) => {
    await using ws = project();
    const other = ws.path("../other");
    ws.write("../other/b.txt", "b");
    git(other, "init");
    ws.configure({ security: { paths_allow: [ws.root, other] } });
    await using listener = Deno.serve(
      { hostname: "127.0.0.1", port: 0, onListen() {} },
      () => new Response("served"),
    );
    const { port } = listener.addr;
    const agent = await ws.connect({ approve: "session" });
    const unasked = async (command, args = {}, tool = "sh_exec") => {
      const { prompt, isError, text } = await exec(agent, command, args, tool);
      assert.deepEqual([prompt, isError], [undefined, false], `${command}: ${text}`);
      return text;
    };
    const denied = async (command, args = {}) => {
      agent.approve = "deny";
      const { prompt, text } = await exec(agent, command, args);
      agent.approve = "session";
      assert.match(text, /^Denied/, command);
      return prompt;
    };

    await t.step("ps and kill need no prompt, and name the tools that work", async () => {
      assert.match(await unasked("ps aux | grep -c node; kill 99999; true"), /sh_spawn_list.*sh_spawn_kill/);
    });

    await t.step("contained commands and file changes share a grant", async () => {
      const { prompt } = await exec(agent, "perl -e 'print 1' > one");
      assert.ok(prompt.message.includes(`allow all undoable edits and offline commands in ${ws.root} for`));
      const work = lines(`
      printf '#!/bin/sh\\necho ran' > check.sh && chmod +x check.sh && ./check.sh
      mkdir -p build/x && cd build && ln -sf ../a.txt . && awk '{ print $1 }' a.txt
      X=$(nproc) bash -c 'echo $X' | tee log
      cp ../other/b.txt . && rm -rf build && rm -f log`);
      for (const command of work) await unasked(command);
      await agent.ok("fs_write", { path: ws.path("new"), content: "" });
      await agent.ok("fs_delete", { path: ws.path("new") });
      const { session_id } = await agent.json("sh_session_start");
      await unasked("bash --norc", { session_id }, "sh_session_send");
      await unasked("touch typed; exit", { session_id }, "sh_session_send");
      assert.deepEqual([agent.prompts.length, ws.exists("typed"), ws.exists("build")], [1, true, false]);
    });

    await t.step("the network is granted by program, and for curl by host", async () => {
      assert.doesNotMatch((await exec(agent, `curl 127.0.0.1:${port}`, { network: false })).text, /served/);
      const { prompt, text } = await exec(agent, `curl -s 127.0.0.1:${port}`);
      assert.match(text, /served/);
      assert.match(
        prompt.message,
        /Run a command with the network.*allow `curl 127.0.0.1` with the network/s,
      );
      await unasked(
        `mkdir -p got && curl -fsS -d 'a=1' http://127.0.0.1:${port}/x > got/x && cat got/x | wc -c`,
      );
      assert.deepEqual((await denied(`curl localhost:${port}`)).choices, ["once", "session", "deny"]);
      for (const command of [`curl 127.0.0.1:${port} | perl -e 1`, `./check.sh`]) {
        assert.deepEqual((await denied(command, { network: true })).choices, ["once", "deny"]);
      }
      await denied("touch x", { network: true });
      await denied("source .env && ./check.sh");
    });

    await t.step("another project is written only after a prompt that names it", async () => {
      for (const command of ["echo x > ../other/c", "mv ../other/b.txt .", "cd ../other && touch c"]) {
        assert.ok((await denied(command)).message.includes(other), command);
      }
      const script = `perl -e 'open F, ">", "../other/c" or die $!'`;
      assert.ok((await exec(agent, script)).isError && !ws.exists("../other/c"));
      agent.approve = "once";
      assert.ok((await exec(agent, script, { writes: ["../other"] })).prompt && ws.exists("../other/c"));
      agent.approve = "session";
      assert.ok((await exec(agent, "cp a.txt ../other/")).prompt);
      await unasked("cp one ../other/two");
      await denied("rm ../other/two");
      ws.write("inner/.git", `gitdir: ${other}/.git\n`);
      assert.ok((await denied("git branch made", { working_dir: ws.path("inner") })).message.includes(other));
      Deno.removeSync(ws.path("inner"), { recursive: true });
    });

    await t.step("a denial outlasts its ticket, a later grant and an edit of the file", async () => {
      const edit = { path: ws.path("../other/b.txt"), old_str: "b", new_str: "denied" };
      agent.approve = "deny";
      await agent.fails("fs_edit", edit, /^Denied/);
      await denied("touch unwanted", { working_dir: other });
      const store = new DatabaseSync(ws.path("../.personal-mcp/data/store.db"), { timeout: 10_000 });
      store.exec("UPDATE tickets SET expires_at = expires_at - 3 * 3600 * 1000");
      store.close();
      agent.approve = "session";
      await agent.ok("sh_exec", { command: "echo c >> b.txt", working_dir: other });
      await denied("touch unwanted", { working_dir: other, timeout: 5 });
      await agent.fails("fs_edit", edit, (agent.approve = "deny", /^Denied/));
      assert.equal(ws.read("../other/b.txt"), "bc\n");
    });

    await t.step("some commands are still refused", async () => {
      await agent.fails("sh_exec", { command: "rm -rf ~" }, /^Access denied/);
      await agent.fails("sh_exec", { command: "rm -rf ../.ssh", unconfined: true }, /^Access denied/);
      const [placeholder] = /\[REDACTED:.*?\]/.exec(
        await agent.ok("fs_read", { path: ws.write("t", TOKEN) }),
      );
      await agent.fails("sh_exec", { command: `echo '${placeholder}' > t` }, /placeholder/);
      assert.equal(ws.read("t"), TOKEN);
    });
  },
);

testWith(["bwrap", "perl"], "lists and limits that the person wrote keep their meaning", async () => {
  const written = { allow_prefix: ["rm", "touch"], trusted_prefix: ["touch"], require_flag_approval: ["-f"] };
  await using ws = new Workspace({
    config: { security: { rate_limit_commands_per_minute: 6, commands: { ...written, deny: ["rm -rf"] } } },
  });
  const agent = await ws.connect({ approve: "session" });
  assert.equal((await exec(agent, "touch a b c d e f g")).prompt, undefined);
  await agent.ok("sh_exec", { command: "rm a" });
  await agent.fails("sh_exec", { command: "perl -e 1" }, /in no list/);
  await agent.fails("sh_exec", { command: "rm -fr b" }, /security.commands.deny/);
  assert.deepEqual((await exec(agent, "rm -f b")).prompt.choices, ["once", "deny"]);
  for (const name of "cdefg") await agent.ok("fs_delete", { path: ws.path(name) });
  for (let undone = 0; undone < 7; undone++) await agent.ok("history_undo");
  assert.deepEqual([...Deno.readDirSync(ws.root)], []);
});

Deno.test("allowing one more command does not turn the default list into a whitelist", async () => {
  await using ws = new Workspace();
  await ws.cli(["config", "add", "command", "perl"]);
  assert.equal(JSON.parse(Deno.readTextFileSync(ws.configFile)).security.commands.unlisted, "ask");
});
