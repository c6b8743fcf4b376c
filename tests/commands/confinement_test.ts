import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { withLandlock, withSeccomp } from "../../src/commands/confinement/mechanism.ts";
import { Redactor } from "../../src/policy/redactor.ts";
import { runToEnd } from "../../src/processes/child.ts";
import { startDisplay } from "../support/display.ts";
import { CONFINER, eventually, findProgram, git, linuxStep, testWith } from "../support/programs.ts";
import { Workspace } from "../support/workspace.ts";
import { commitAll, exec, marker, project, SECRET } from "./support.ts";

const NEEDS = [CONFINER, "git", "perl"];

/** The policy never looks inside a script file, so only confinement stands between it and the machine. */
async function inScript(ws, agent, code, args = {}) {
  ws.write("run.sh", code);
  return await exec(agent, "sh run.sh", { working_dir: ws.root, ...args });
}

for (const whole of [false, true]) {
  testWith(
    NEEDS,
    `confinement alone holds when the root is ${whole ? "the home" : "a project"}`,
    async (t) => {
      await using ws = project({ files: { ".vscode/tasks.json": "{}", "frozen/f": "" } });
      const paths_allow = [whole ? ws.home : ws.root, ws.state];
      ws.configure({ security: { paths_allow, paths_readonly: [ws.path("frozen")] } });
      ws.write("key.pem", SECRET);
      ws.write("other/.env", SECRET);
      git(ws.path("other"), "init");
      ws.write("../../outside.txt", SECRET);
      const agent = await ws.connect({ approve: "once" });

      await t.step("the project itself can be changed", async () => {
        assert.equal(
          (await inScript(ws, agent, "echo made > made && mktemp && cat .env > copy", { secrets: true }))
            .isError,
          false,
        );
        assert.deepEqual([ws.read("made"), ws.read("copy")], ["made\n", `KEY=${SECRET}\n`]);
      });

      await t.step("secrets cannot be read", async () => {
        const files = [
          "~/.ssh/id_test",
          "key.pem",
          "other/.env",
          "../../outside.txt",
          ws.configFile,
          "/etc/shadow",
        ];
        for (const file of files) {
          const { text, isError } = await inScript(ws, agent, `umount ${file} 2>/dev/null; cat ${file}`);
          assert.ok(isError && !/hunter2|REDACTED/.test(text), `${file}: ${text}`);
          assert.match(
            text,
            /Hidden from commands|Confined commands do not see|Permission denied|No such file|not permitted/,
          );
        }
      });

      await t.step("what is not the command's cannot be written", async () => {
        const files = [
          "../.bash_profile",
          "../.ssh/authorized_keys",
          "../.personal-mcp/config.json",
          "frozen/f",
        ]
          .concat(
            "../.personal-mcp/new",
          );
        for (const file of files) {
          const content = () => ws.exists(file) && ws.read(file);
          const before = content();
          assert.ok((await inScript(ws, agent, `echo x >> ${file}`)).isError, file);
          assert.equal(content(), before, file);
        }
        await inScript(ws, agent, "echo x > ../../new.txt");
        assert.ok(!ws.exists("../../new.txt"));
      });

      await t.step("an approved unconfined command does get out", async () => {
        await inScript(ws, agent, "cat ~/.ssh/id_test > got", { unconfined: true });
        assert.equal(ws.read("got"), SECRET);
      });
    },
  );
}

testWith([...NEEDS, "curl"], "a read-only command", async (t) => {
  const commands = { readonly_prefix: ["touch", "curl", "cat", "grep", "sleep", "test", "echo", "ls"] };
  await using ws = project({ config: { security: { commands } } });
  const agent = await ws.connect();

  await t.step("cannot write or connect, even if a list is wrong about it", async () => {
    await using server = Deno.serve(
      { port: 0, hostname: "127.0.0.1", onListen() {} },
      () => new Response("reached"),
    );
    await agent.fails("sh_exec", { command: "touch made" }, /Read-only file system|not permitted/);
    await agent.fails(
      "sh_exec",
      { command: `curl -s http://127.0.0.1:${server.addr.port}/` },
      /^Exit code: 7/,
    );
  });

  await t.step("never sees a secret that was created just before it", async () => {
    for (let i = 0; i < 24; i++) {
      const folder = ["", "deep/er/", `new${i}/a/`, "node_modules/x/"][i % 4];
      ws.write(`${folder}plain${i}`, "hunter-visible");
      await agent.ok("sh_exec", { command: "echo settle" });
      ws.write(`${folder}.env.${i}`, SECRET);
      const { text } = await exec(agent, "grep -rs hunter .");
      assert.ok(text.includes(`plain${i}:hunter-visible`) && !text.includes(SECRET), text);
    }
  });

  await linuxStep(t, "nor one whose path is not UTF-8", async () => {
    const make = `mkdir -p odd/"$(printf '\\377')" && cp .env odd/*/ && echo beside > odd/beside &&
      cd odd/*/ && echo inside > open`;
    await new Deno.Command("sh", { args: ["-c", make], cwd: ws.root }).output();
    const { text } = await exec(agent, "cat odd/*/.e* odd/*/open odd/beside");
    assert.match(text, /\[stdout\]\ninside\nbeside\n.*Permission denied/s);
    assert.doesNotMatch(text, /KEY=/);
  });

  await t.step("nor one that it waited for", async () => {
    const command = "echo started; until test -e late/go; do sleep 0.05; done; cat late/.e*";
    const { spawn_id } = await agent.json("sh_spawn", { command });
    await eventually(async () => /started/.test(await agent.ok("sh_spawn_read", { spawn_id })));
    ws.write("late/.env", SECRET);
    ws.write("late/go", "");
    await eventually(async () => /exited/.test(await agent.ok("sh_spawn_list")));
    await agent.fails("sh_spawn_read", { spawn_id }, /output is withheld/);
  });

  await t.step("nor git's compressed copies", async () => {
    await agent.fails("sh_exec", { command: "cat .git/objects/*/*" }, /No such file|not permitted/);
  });
});

testWith([...NEEDS, "bwrap", "Xvfb", "xdotool"], "a confined command cannot reach a display", async (t) => {
  await using ws = project();
  await using display = await startDisplay();
  const probe = `DISPLAY=${display.env.DISPLAY} xdotool getmouselocation`;
  const agent = await ws.connect({ approve: "once" });

  await t.step("through the server", async () => {
    assert.match((await inScript(ws, agent, probe, { unconfined: true })).text, /x:\d+ y:\d+/);
    assert.match((await inScript(ws, agent, probe)).text, /Can't open display.*unconfined: true/s);
  });

  const system = ["/usr", "/bin", "/lib", "/lib64"].filter(existsSync).map((path) => [path, "read"]);
  const under = async (mechanism, code) => {
    const launch = { program: "/bin/sh", args: ["-c", code], env: {}, cwd: "/" };
    const wrapped = mechanism.wrap(launch, { paths: new Map(system), network: true }, "call");
    const { stdout, stderr } = await runToEnd(wrapped, { timeoutMs: 30_000, maxBytes: 4000 });
    return [stdout, stderr].map((output) => output.text(new Redactor(undefined))).join("");
  };

  await t.step("under seccomp, which still allows IP sockets and pipes", async () => {
    const seccomp = withSeccomp(findProgram("bwrap"), ws.base);
    assert.match(await under(seccomp, probe), /Can't open display/);
    assert.equal(
      await under(seccomp, `perl -e 'socket(A,2,1,0) && socketpair(B,C,1,1,0) && print "ok"'`),
      "ok",
    );
  });

  await t.step("under Landlock, or else the command does not start", async () => {
    assert.match(
      await under(withLandlock(findProgram("bwrap"), ws.base), probe),
      /Can't open display|^Landlock: /,
    );
  });
});

testWith([...NEEDS, "curl"], "a socket inside a root is hidden too", async () => {
  await using ws = project();
  await using _server = Deno.serve(
    { path: ws.path("own.sock"), onListen() {} },
    () => new Response("reached"),
  );
  const agent = await ws.connect({ approve: "once" });
  const probe = "curl -s --unix-socket own.sock http://test/";
  assert.match((await inScript(ws, agent, probe, { unconfined: true })).text, /reached/);
  assert.match((await inScript(ws, agent, probe)).text, /^Exit code: 7/);
});

testWith(NEEDS, "where git tracks a denied file", async (t) => {
  await using ws = project({ files: { "key.pem": SECRET } });
  const agent = await ws.connect({ approve: "deny" });
  const staysSecret = async (commands) => {
    for (const command of commands) assert.ok(!(await exec(agent, command)).text.includes(SECRET), command);
  };

  await t.step("names need no prompt, and no change is invented", async () => {
    assert.equal(
      await agent.ok("sh_exec", { command: "git status --short; git diff --stat" }),
      "Exit code: 0",
    );
    assert.deepEqual(agent.prompts, []);
  });

  await t.step("contents ask", async () => {
    assert.match((await exec(agent, "git show")).prompt.message, /git could print key.pem/);
    await staysSecret(["git log -p", "git log -u", "git grep hunter", "git status; cat *.pem", "cat *.pem"]);
    await staysSecret([
      "git show HEAD:key.pem",
      "git blame key.pem",
      "git log -L1,1:key.pem",
      "git diff --stat -p 4b825dc",
    ]);
  });

  await t.step("a commit leaves it as it is", async () => {
    agent.approve = "once";
    ws.write("a.txt", "changed");
    await agent.ok("sh_exec", { command: "git commit -am second" });
    assert.equal(git(ws.root, "show", "--name-only", "--format="), "a.txt\n");
    agent.approve = "deny";
  });

  await t.step("history still asks once the file is gone", async () => {
    git(ws.root, "rm", "key.pem");
    await staysSecret(["git diff --cached", "git diff HEAD"]);
    commitAll(ws, "remove the key");
    await staysSecret(["git show", "git log -p", "git diff HEAD~1"]);
    assert.equal((await exec(agent, "git diff")).prompt, undefined);
  });
});

testWith(["git"], "a program that a repository names never runs unasked", async () => {
  await using ws = project({
    files: { ".gitattributes": "*.txt diff=x filter=x\n" },
    config: { shell: { confinement: false } },
  });
  const named = marker(ws.path("../named"));
  const agent = await ws.connect({ approve: "deny" });
  const look = async (args = {}) => {
    ws.write("a.txt", `${crypto.randomUUID().slice(0, 5)}\n`);
    const results = [];
    for (const command of ["git status", "git diff --stat", "git log -1"]) {
      results.push(await exec(agent, command, args));
    }
    assert.ok(!named.ran);
    return results.map(({ prompt }) => prompt !== undefined);
  };
  for (const key of ["core.fsmonitor", "core.pager", "pager.log"]) git(ws.root, "config", key, named.path);
  assert.deepEqual(await look(), [false, false, false]);
  for (const key of ["filter.x.clean", "diff.x.textconv", "diff.external"]) {
    git(ws.root, "config", key, named.path);
    assert.deepEqual(await look(), [true, true, true], key);
    git(ws.root, "config", "--unset", key);
  }
  git(ws.root, "init", "--bare", "bare");
  assert.deepEqual(await look({ working_dir: ws.path("bare") }), [true, true, true]);
});

testWith(["bash", "bwrap"], "a bubblewrap that cannot run is found out by running it", async () => {
  await using ws = new Workspace();
  Deno.chmodSync(ws.write("../bin/bwrap", "#!/bin/sh\necho no namespaces here >&2; exit 1"), 0o755);
  const agent = await ws.connect({ approve: "deny", env: { PATH: `${ws.path("../bin")}:/usr/bin:/bin` } });
  assert.match((await exec(agent, "touch a")).prompt.message, /Unconfined.*no namespaces here/);
});

testWith(
  NEEDS,
  "a tracked file opens neither its denied folder nor itself to changes that run later",
  async () => {
    const config = { security: { paths_deny: ["**/.env*", "**/vault/**"] } };
    await using ws = project({ files: { "vault/.keep": "", ".envrc": "use flake" }, config });
    ws.write("vault/key", SECRET);
    ws.write("a.txt", "changed");
    const agent = await ws.connect({ approve: "once" });
    assert.match(await agent.ok("sh_exec", { command: "git status -s -uno 2>/dev/null" }), /\]\n M a.txt$/);
    const { text } = await inScript(ws, agent, "cat vault/key; git commit -am second; echo x >> .envrc");
    assert.doesNotMatch(text, RegExp(SECRET));
    assert.equal(git(ws.root, "show", "--name-status", "--format="), "M\ta.txt\n");
    assert.equal(ws.read(".envrc"), "use flake");
  },
);

testWith(NEEDS, "git commits in a linked work tree", async () => {
  await using ws = project();
  git(ws.root, "worktree", "add", "tree");
  ws.write("tree/a.txt", "changed");
  const agent = await ws.connect({ approve: "once" });
  await agent.ok("sh_exec", { command: "git commit -am second", working_dir: ws.path("tree") });
  assert.equal(git(ws.path("tree"), "log", "-1", "--format=%s"), "second\n");
});

testWith(
  NEEDS,
  "git add leaves denied files out, and a grant does not outlast their being tracked",
  async () => {
    await using ws = project();
    for (const name of ["sub/.env.local", "certs/a b.pem"]) ws.write(name, SECRET);
    for (const name of ["new.txt", "mine.bak"]) ws.write(name, "");
    ws.write("../.config/git/ignore", "*.bak");
    const agent = await ws.connect({ approve: "session" });
    assert.match(await agent.ok("sh_exec", { command: "git add -A" }), /never staged: .*a b.pem/);
    assert.equal(git(ws.root, "diff", "--cached", "--name-only"), "new.txt\n");
    const searched = await agent.fails(
      "sh_exec",
      { command: "grep -r KEY sub" },
      /Hidden from commands.*sub\/.env.local/,
    );
    assert.doesNotMatch(searched, /unconfined/);

    await agent.ok("sh_exec", { command: "git cat-file -t HEAD" });
    agent.approve = "deny";
    git(ws.root, "add", "sub");
    const blob = git(ws.root, "rev-parse", ":sub/.env.local").trim();
    await agent.fails(
      "sh_exec",
      { command: `git cat-file -t HEAD; git cat-file -p ${blob}` },
      /Denied by the person/,
    );
    await agent.fails("sh_exec", { command: "git cat-file -t HEAD" }, /Denied by the person/);
  },
);
