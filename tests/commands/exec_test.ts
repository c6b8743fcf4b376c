import assert from "node:assert/strict";
import { CONFINER, eventually, git, run, testWith } from "../support/programs.ts";
import { TOKEN } from "../support/secrets.ts";
import { Workspace } from "../support/workspace.ts";
import { exec, marker, project, SECRET, sleeper } from "./support.ts";

const NEEDS = [CONFINER, "git", "perl", "ps"];
/** macOS has no setsid program. */
const SETSID = "perl -MPOSIX -e 'setsid; exec @ARGV'";

for (const confinement of [true, false]) {
  testWith(NEEDS, `sh_exec, ${confinement ? "confined" : "unconfined"}`, async (t) => {
    const shell = { confinement, max_output_bytes: 2000, pass_env: ["WANTED_*"] };
    await using ws = project({ config: { shell, security: { commands: { unlisted: "ask" } } } });
    const env = {
      GITHUB_TOKEN: SECRET,
      DB_URL: `postgres://u:${SECRET}@h/d`,
      WANTED_TOKEN: "kept",
      COLOR: "red",
    };
    const agent = await ws.connect({ approve: "once", env });

    await t.step("reports the exit code and both streams", async () => {
      const { text, isError, prompt } = await exec(agent, "cat a.txt; echo oops >&2; exit 3");
      assert.deepEqual([text, isError, prompt], [
        "Exit code: 3\n[stdout]\nhello\n[stderr]\noops",
        true,
        undefined,
      ]);
    });

    await t.step("gives no stdin, no pager and no secret variables", async () => {
      assert.match((await exec(agent, "read -p 'ok?' a")).text, /^Exit code: 1/);
      const printed = await agent.ok("sh_exec", {
        command: 'echo "$GITHUB_TOKEN,$DB_URL,$WANTED_TOKEN,$COLOR,$PAGER"',
      });
      assert.match(printed, /^,,kept,red,cat$/m);
    });

    await t.step("returns when the shell exits, and ends what it left behind", async () => {
      const left = sleeper();
      assert.match(await agent.ok("sh_exec", { command: `(${left.command} &); echo done` }), /done/);
      await eventually(() => !left.isRunning());
      assert.match(
        await agent.ok("sh_exec", {
          command: `(${SETSID} perl -e 'sleep 1 while kill 0, $ARGV[0]' $PPID &); echo done`,
        }),
        /done/,
      );
    });

    await t.step("a timeout ends the whole tree and keeps the output", async () => {
      const [piped, escaped] = [sleeper(), sleeper()];
      const command = `echo early; ${SETSID} ${escaped.command} & ${piped.command} | cat`;
      await agent.fails(
        "sh_exec",
        { command, timeout: 1.5 },
        /^Command timed out after 1.5s.*\n\[stdout\]\nearly$/m,
      );
      await eventually(() => !piped.isRunning() && !escaped.isRunning());
    });

    await t.step("and leaves time to clean up", async () => {
      ws.write("slow.sh", "trap 'sleep 0.2; rm held; exit' TERM; touch held; sleep 600 & wait");
      const abort = new AbortController();
      const call = agent.call("sh_exec", { command: "sh slow.sh && true" }, { signal: abort.signal });
      await eventually(() => ws.exists("held"));
      abort.abort();
      await assert.rejects(call);
      await eventually(() => !ws.exists("held"), 10);
    });

    await t.step("cancellation ends the whole tree too", async () => {
      const [sleep, abort] = [sleeper(), new AbortController()];
      const call = agent.call("sh_exec", { command: `${sleep.command} | cat` }, { signal: abort.signal });
      await eventually(sleep.isRunning);
      abort.abort();
      await assert.rejects(call);
      await eventually(() => !sleep.isRunning(), 10);
    });

    await t.step("keeps the head and the tail, and a cut shows no part of a token", async () => {
      assert.match(
        await agent.ok("sh_exec", { command: "seq 900000" }),
        /\]\n1\n2\n.*output truncated: 5.9 MB.*\n900000$/s,
      );
      ws.write(
        "tokens.txt",
        `${"x".repeat(980)} ${TOKEN}\n${"y\n".repeat(50_000)}${TOKEN} ${"x".repeat(980)}`,
      );
      const printed = await agent.ok("sh_exec", { command: "cat tokens.txt" });
      assert.doesNotMatch(printed, /A1b2|Q7r8/);
      assert.equal(printed.match(/REDACTED:github/g).length, 2);
    });

    await t.step("takes working_dir as data, and only inside the roots", async () => {
      const odd = `a "b" $(c) 'd'`;
      ws.write(`${odd}/f`, "inside");
      assert.match(
        await agent.ok("sh_exec", { command: "cat f ../a.txt", working_dir: ws.path(odd) }),
        /insidehello/,
      );
      await agent.fails("sh_exec", { command: "ls", working_dir: ws.home }, /outside the allowed folders/);
      await agent.fails("sh_exec", { command: "ls", working_dir: ws.path("a.txt") }, /not a folder/);
    });

    await t.step("checks arguments as paths", async () => {
      ws.write("sub/f", "");
      Deno.symlinkSync(ws.path("../.ssh"), ws.path("link"));
      const commands = [
        "cat .env",
        "cat < .env",
        "cd sub && cat ../.env",
        "grep KEY .env",
        "git show HEAD:.env",
      ]
        .concat(
          "ls ~/.ssh",
          "ls /var",
          "cat ../.gitconfig",
          "cat link/id_test",
          "cat link/../.gitconfig",
          "cd ..",
        )
        .concat("echo x > ../out", "cat /proc/self/environ", "echo ../*", "cat ~/.personal-mcp/config.json");
      for (const command of commands) {
        await agent.fails("sh_exec", { command }, /^Access denied: nothing was run/);
      }
      for (
        const command of [
          "cd sub && cat ../a.txt",
          "grep -v /api a.txt",
          "ls *.txt",
          "echo /etc | cut -d / -f 2",
        ]
      ) {
        const { isError, prompt } = await exec(agent, command);
        assert.deepEqual([isError, prompt], [false, undefined], command);
      }
    });

    await t.step("what its arguments do not name is either hidden or asked about", async () => {
      agent.approve = "deny";
      const commands = [
        "cat .e*",
        "grep -r KEY .",
        "f=.env; cat $f",
        "echo .env | xargs cat",
        "cd $HOME; cat .ssh/*",
      ]
        .concat(
          "grep -ve -e .env",
          "grep --label -m . .env",
          "diff -N . sub",
          "git grep --no-index KEY",
          "cat .{env,x}",
        )
        .concat("git diff --no-index . sub", "cd sub; cd -; cat .env");
      for (const command of commands) {
        const { text, prompt } = await exec(agent, command);
        assert.ok(!text.includes(SECRET), command);
        assert.deepEqual(prompt?.choices, confinement ? undefined : ["once", "deny"], command);
      }
      agent.approve = "once";
    });

    await t.step("sh_script runs only if all of it is read-only", async () => {
      assert.match(
        await agent.ok("sh_script", { script: "\ufeff# list\r\ncat a.txt\r\n\r\necho b\r\n" }),
        /hello\nb$/,
      );
      await agent.fails(
        "sh_script",
        { script: "echo a\necho b; touch made" },
        /must be read-only.*`touch made`/,
      );
      assert.ok(!ws.exists("made"));
    });

    await t.step("bad input gets a clear error", async () => {
      await agent.fails("sh_exec", { command: " " }, /empty/);
      await agent.fails("sh_exec", { command: "a".repeat(40_000) }, /30,000 characters/);
      await agent.fails("sh_exec", { command: "echo 'a" }, /cannot be parsed/);
      await agent.fails("sh_exec", { command: "ls", shell: "csh" }, /Unknown shell "csh".*bash/);
      assert.match(await agent.ok("sh_exec", { command: "true", timeout: 1e9 }), /cut to 300 s/);
    });
  });
}

testWith([...NEEDS, "npm", "node"], "everyday work in a Node repository", async (t) => {
  const scripts = { test: "node test.js", dev: "node server.js" };
  await using ws = project({
    files: {
      "package.json": JSON.stringify({ scripts }),
      "test.js": `console.log("env has", require("fs").readFileSync(".env").length, "bytes")`,
      "server.js": `const s = require("http").createServer((_, r) => { console.log("hit"); r.end("served") })
        .listen(0, "127.0.0.1", () => console.log("port", s.address().port))`,
    },
  });
  const agent = await ws.connect({ approve: "session" });
  ws.write("a.txt", "changed\n");

  await t.step("looking needs no prompt", async () => {
    assert.match(
      await agent.ok("sh_exec", { command: "git status --short", working_dir: ws.root, timeout: 30 }),
      /\]\n M a.txt$/,
    );
    assert.match(await agent.ok("sh_exec", { command: "git diff" }), /-hello\n\+changed/);
    assert.match(await agent.ok("sh_exec", { command: "git log -p | head" }), /first/);
    assert.deepEqual(agent.prompts, []);
  });

  await t.step("npm test sees the project's .env only if it asks for it, once for a session", async () => {
    const { text, prompt } = await exec(agent, "npm test", { secrets: true });
    assert.match(text, /env has 30 bytes/);
    assert.match(
      prompt.message,
      /^ +npm test\n.* in .*Confined.*can be undone.*session: allow `npm test` with its secret files in/s,
    );
    assert.equal((await exec(agent, "npm test 2>&1 | tail -n 2", { secrets: true })).prompt, undefined);
  });

  await t.step("nothing else rides on that grant", async () => {
    agent.approve = "deny";
    const others = [
      "npm run other",
      "npm test; cat .e*",
      "npm test; cp .e* out",
      "npm test .env",
      "cd $HOME && npm test",
    ];
    for (const command of others) assert.ok((await exec(agent, command, { secrets: true })).prompt, command);
    assert.ok((await exec(agent, "npm test", { secrets: true, network: true })).prompt);
    const { prompt } = await exec(agent, "npm test", { unconfined: true });
    assert.deepEqual(prompt.choices, ["once", "deny"]);
    assert.match(prompt.message, /Unconfined: it can read and change all that you can/);
    agent.approve = "once";
  });

  await t.step("git commit works after approval", async () => {
    assert.ok((await exec(agent, "git commit -am second")).prompt);
    assert.equal(git(ws.root, "log", "-1", "--format=%s by %an"), "second by Test\n");
  });

  await t.step("a dev server starts, answers on loopback and is killed", async () => {
    const { spawn_id } = await agent.json("sh_spawn", { command: "npm run dev", working_dir: ws.root });
    const port = await eventually(async () =>
      /port (\d+)/.exec(await agent.ok("sh_spawn_read", { spawn_id }))?.[1]
    );
    const get = () => fetch(`http://127.0.0.1:${port}/`).then((reply) => reply.text(), () => "gone");
    assert.equal(await get(), "served");
    await agent.ok("sh_spawn_kill", { spawn_id });
    await eventually(async () => await get() === "gone");
  });
});

testWith(["git"], "without confinement, names need no prompt and a grant lapses with an edit", async () => {
  await using ws = project({ config: { shell: { confinement: false } } });
  const agent = await ws.connect({ approve: "session" });
  for (
    const command of ["git status -sb", "git log --oneline -5", "git diff --stat", "ls -la", "cat a.txt"]
  ) {
    assert.equal((await exec(agent, command)).prompt, undefined, command);
  }
  assert.match((await exec(agent, "git diff")).prompt.message, /Unconfined.*shell.confinement is off/);
  assert.equal((await exec(agent, "git diff")).prompt, undefined);
  assert.deepEqual((await exec(agent, "git diff -- ../project .")).prompt.choices, ["once", "deny"]);
  await agent.ok("fs_write", { path: ws.path("b.txt"), content: "b" });
  assert.ok((await exec(agent, "git diff")).prompt);
});

testWith(
  [...NEEDS, "bash"],
  "a bare environment still gets the login PATH, and its toolchain works",
  async () => {
    await using ws = new Workspace({ config: { security: { commands: { allow_prefix: ["tool"] } } } });
    ws.write("../.profile", 'echo welcome; PATH="$HOME/.nvm/v1/bin:$PATH"');
    ws.write("../.nvm/v1/share/greeting", "from the toolchain");
    Deno.chmodSync(ws.write("../.nvm/v1/bin/tool", '#!/bin/sh\ncat "$HOME/.nvm/v1/share/greeting"'), 0o755);
    const agent = await ws.connect({ approve: "once", env: { PATH: "/usr/bin:/bin", SHELL: "/bin/bash" } });
    assert.match(await agent.ok("sh_exec", { command: "tool" }), /from the toolchain/);
  },
);

testWith(["git"], "a program is judged by the file that it resolves to", async () => {
  await using ws = new Workspace({ files: { "bin/keep": "" }, config: { shell: { confinement: false } } });
  const planted = marker(ws.path("bin/cat"));
  const local = marker(ws.path("ls"));
  const agent = await ws.connect({ approve: "deny", env: { PATH: `.:${ws.path("bin")}:/usr/bin:/bin` } });
  assert.match((await exec(agent, "cat bin/keep")).prompt.message, /folder that tools can change/);
  assert.match((await exec(agent, "./ls")).prompt.message, /in no list/);
  assert.match(await agent.ok("sh_exec", { command: "ls; /bin/ls" }), /bin/);
  assert.ok(!planted.ran && !local.ran);
});

testWith([...NEEDS, "bwrap"], "a gigabyte of output leaves memory flat", async () => {
  await using ws = new Workspace();
  const agent = await ws.connect();
  const { pid } = agent.client.transport;
  const megabytes = () => Number(/VmHWM:\s+(\d+)/.exec(run("cat", [`/proc/${pid}/status`]))[1]) / 1024;
  await agent.ok("sh_exec", { command: "head -c 100M /dev/zero" });
  const before = megabytes();
  assert.match(
    await agent.ok("sh_exec", { command: "head -c 1G /dev/zero", timeout: 55 }),
    /of 1.0 GB left out/,
  );
  assert.ok(megabytes() - before < 100, `from ${before} to ${megabytes()} MB`);
});

testWith(["git"], "explain prints the verdict of each part and runs nothing", async () => {
  await using ws = project();
  const { code, stdout } = await ws.cli(["explain", "git log | head; touch made"]);
  assert.equal(code, 0);
  assert.match(
    stdout,
    /^Verdict: ask.*read-only +`git log`.*readonly_prefix.*ask +`touch made`.*allow_prefix/s,
  );
  assert.ok(!ws.exists("made"));
});
