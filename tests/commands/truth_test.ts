import assert from "node:assert/strict";
import { Scratch } from "../../src/commands/confinement/scratch.ts";
import { whyNot } from "../../src/commands/confinement/trial.ts";
import { eventually, git, testWith } from "../support/programs.ts";
import { commitAll, exec, project, SECRET } from "./support.ts";

const NEEDS = ["bwrap", "git", "perl"];

testWith(NEEDS, "a confined command does what it does outside, or says why not", async (t) => {
  await using ws = project({ files: { "notes/n": "note\n", "certs/open": "" } });
  const tool = (name, code) => Deno.chmodSync(ws.write(name, `#!/bin/sh\n${code}\n`), 0o755);
  tool("../sdk/go/bin/mygo", 'cat "$(dirname "$0")/../pkg/tool/fact"');
  ws.write("../sdk/go/pkg/tool/fact", "whole\n");
  tool("../tools/node_modules/pm/bin/pm.sh", 'cat "$(dirname "$(readlink -f "$0")")/../../dep/fact"');
  ws.write("../tools/node_modules/dep/fact", "modules\n");
  Deno.mkdirSync(ws.path("../tools/node_modules/.bin"));
  Deno.symlinkSync("../pm/bin/pm.sh", ws.path("../tools/node_modules/.bin/pm"));
  ws.write("../other/b.txt", "");
  ws.configure({ security: { paths_allow: [ws.root, ws.path("../other")] } });
  const PATH = `${ws.home}/sdk/go/bin:${ws.home}/tools/node_modules/.bin:${Deno.env.get("PATH")}`;
  const agent = await ws.connect({ approve: "once", env: { PATH } });
  const ok = (command, args = {}) => agent.ok("sh_exec", { command, ...args });
  const fails = (command, pattern, args = {}) => agent.fails("sh_exec", { command, ...args }, pattern);
  const script = (code) => (ws.write("run.sh", code), "bash run.sh");

  await t.step("/tmp lasts, for commands and file tools, until it is old", async () => {
    const name = `/tmp/${crypto.randomUUID()}`;
    await ok(`mv notes ${name} && echo log > ${name}/t.log`);
    assert.match((await exec(agent, `tail ${name}/t.log $TMPDIR/*/n`)).text, /log.*note/s);
    assert.match(await agent.ok("fs_read", { path: `${name}/n` }), /note/);
    await ok(`ln -s ${name}/n ${name}/link`);
    assert.match(
      await ok(`cat ${name}/link`) + await agent.ok("fs_read", { path: `${name}/link` }),
      /note.*note/s,
    );
    await agent.ok("fs_write", { path: `${name}.sh`, content: "echo written" });
    assert.match(await ok(`cd /tmp && sh ${name}.sh`), /written/);
    await ok(script("echo kept > /dev/shm/kept"));
    assert.match(await ok(script("cat /dev/shm/kept")), /kept/);
    await agent.fails("fs_read", { path: `${ws.base}/home/.gitconfig` }, /outside the allowed/);
    await fails(script(`echo x > ${ws.base}/lost`), /Read-only/);
    const scratch = new Scratch(`${ws.home}/.cache/personal-mcp/tmp`);
    await scratch.removeOld(Date.now() + 6 * 86_400_000);
    await ok(`test -e ${name}/n`);
    await scratch.removeOld(Date.now() + 8 * 86_400_000);
    await fails(`cat ${name}/n`, /No such file/);
  });

  await t.step("a hidden file fails to open, and is named", async () => {
    ws.write("certs/ca.pem", SECRET);
    await fails("tar czf b.tgz certs", /Cannot open.*Hidden from commands.*certs\/ca\.pem/s);
    assert.doesNotMatch(await ok("tar tvf b.tgz"), /ca\.pem/);
  });

  await t.step("a failure names the argument that would help", async () => {
    const said = [
      await fails(script("cat .env"), /secrets: true/),
      await fails(script("echo > /dev/tcp/127.0.0.1/9"), /network: true/),
      await fails(script("echo > ../other/b.txt"), /writes: \[".*\/other"\]/),
    ];
    assert.doesNotMatch(said.join(), /unconfined/);
    const unresolved = script("echo 'curl: (6) Could not resolve host: a.invalid' >&2; exit 6");
    await fails(unresolved, /network: true/);
    assert.match(await ok(`${unresolved} 2>&1 | tail -1`), /network: true/);
    assert.doesNotMatch(await fails("cat run.sh missing", /resolve/), /offline/);
    assert.doesNotMatch(await fails(unresolved, /resolve/, { network: true }), /offline|confine/i);
  });

  await t.step("it has a loopback of its own", async () => {
    const code = '$s = IO::Socket::INET->new(Listen => 1, LocalAddr => "localhost"); ' +
      'IO::Socket::INET->new("localhost:" . $s->sockport) or die';
    await ok(`perl -MIO::Socket::INET -e '${code}'`);
  });

  await t.step("its caches last, and are not the person's", async () => {
    await ok(script("mkdir -p ~/.npm/_cacache && echo cached > ~/.npm/_cacache/x"), { network: true });
    assert.match(await ok(script("cat ~/.npm/_cacache/x")), /cached/);
    assert.ok(!ws.exists("../.npm"));
    await fails(script("mkdir -p ~/.config/app"), /Read-only file system/);
  });

  await t.step("the values in .env are redacted however the command runs", async () => {
    const command = script("sed s/.*=//  .env");
    assert.match(await ok(command, { secrets: true }), /REDACTED/);
    ws.write("copy", `${SECRET}\n`);
    const { spawn_id } = await agent.json("sh_spawn", { command: script("cat copy") });
    await eventually(async () => /REDACTED/.test(await agent.ok("sh_spawn_read", { spawn_id })));
    const { session_id } = await agent.json("sh_session_start", { working_dir: ws.root });
    assert.match(await agent.ok("sh_session_send", { session_id, command: "cat copy" }), /REDACTED/);
  });

  await t.step("read-only commands see the same programs, whole, and the system's public files", async () => {
    assert.match(await ok("mygo && pm"), /whole\nmodules/);
    const asked = agent.prompts.length;
    assert.match(await ok("which mygo"), /sdk\/go\/bin\/mygo/);
    assert.match(await ok("cat /etc/os-release; ls /usr/bin/env"), /NAME=/);
    await fails("cat /etc/shadow", /Access denied/);
    assert.equal(agent.prompts.length, asked);
  });

  await t.step("a clone is removed whole, or not begun", async () => {
    git(ws.root, "clone", "-q", ".", "clone");
    ws.write("clone/.env", "A=1");
    await fails("rm -rf clone && bash run.sh", /Nothing was run.*clone\/\.env is hidden/);
    assert.ok(ws.exists("clone/a.txt"));
    await ok("mkfifo clone/pipe");
    await ok("rm -r clone");
    assert.ok(!ws.exists("clone"));
  });

  await t.step("a worktree elsewhere is never taken for gone, and one nearby is removed whole", async () => {
    git(ws.root, "worktree", "add", "-q", "../far");
    assert.doesNotMatch(await ok("git worktree list"), /prunable/);
    await ok("git worktree prune");
    await exec(agent, "git worktree remove --force ../far");
    assert.equal(git(ws.path("../far"), "status", "-s"), "");
    await ok("git worktree add -q ../other/near");
    await ok("git worktree remove ../other/near");
    assert.ok(!ws.exists("../other/near") && !ws.exists(".git/worktrees/near"));
  });

  await t.step("thousands of hidden files stay hidden", async () => {
    for (let i = 0; i < 2100; i++) ws.write(`keys/${i}.pem`, "KEY");
    assert.match(await ok("echo hi"), /hi/);
    assert.match(
      await ok(
        script(
          "umount keys/0.pem; cat keys/* /proc/1/root$PWD/keys/0.pem 2>&1 | grep -c 'Permission denied'; chmod 644 keys/1.pem || touch made",
        ),
      ),
      /^2101$/m,
    );
    assert.ok(ws.exists("made"));
  });
});

testWith(NEEDS, "git works where only a part of its repository is allowed", async (t) => {
  await using ws = project({ files: { "app/in.txt": "inside\n", "private.txt": "elsewhere\n" } });
  git(ws.root, "worktree", "add", "-q", "../tree");
  const connect = (folder) => {
    ws.configure({ security: { paths_allow: [ws.path(folder)] } });
    return ws.connect({ approve: "deny" });
  };

  await t.step("a linked worktree", async () => {
    const agent = await connect("../tree");
    ws.write("../tree/a.txt", "changed\n");
    assert.match(await agent.ok("sh_exec", { command: "git status -s; git diff" }), / M a.txt.*\+changed/s);
    assert.doesNotMatch(await agent.ok("sh_exec", { command: "git worktree list" }), /prunable/);
    assert.deepEqual(agent.prompts, []);
    agent.approve = "session";
    await agent.ok("sh_exec", { command: "git commit -qam second" });
    assert.equal(git(ws.root, "log", "-1", "--format=%s", "tree"), "second\n");
    ws.write("../tree/run.sh", `rm -rf ${ws.root}/.git/refs`);
    await agent.fails("sh_exec", { command: "sh run.sh" }, /Read-only/);
    agent.approve = "once";
    assert.match(await agent.ok("sh_exec", { command: "git config core.pager evil" }), /Not made/);
    assert.doesNotMatch(ws.read(".git/config"), /evil/);
  });

  await t.step("a subfolder", async () => {
    ws.write("private.txt", "elsewhere too\n");
    commitAll(ws, "elsewhere only");
    for (const name of ["private.txt", "app/in.txt", "app/node_modules/x"]) {
      ws.write(name, `${name} changed\n`);
    }
    const agent = await connect("app");
    const text = await agent.ok("sh_exec", {
      command: "git status -s; git diff; git log -p; git show; git log --stat -- .",
    });
    assert.match(text, /\] ?\n M in.txt\ndiff.*\+inside/s);
    assert.deepEqual([agent.prompts, text.match(/private|\+elsewhere|a\.txt/)], [[], null]);
    for (const command of ["git show HEAD:private.txt", "git log -p -- ..", "git commit -qam all"]) {
      assert.doesNotMatch((await exec(agent, command)).text, /^Exit code/, command);
    }
    agent.approve = "once";
    assert.match((await exec(agent, "git commit -qm inside in.txt")).prompt.message, /starts outside/);
    assert.equal(git(ws.root, "status", "-s"), " M private.txt\n");
  });
});

testWith(["bash"], "the trial finds out a mechanism that confines nothing", async () => {
  const none = { name: "none", wrap: (launch) => launch };
  assert.equal(
    await whyNot(none, { system: [], folder: Deno.makeTempDirSync() }),
    "a hidden file can be read",
  );
});

testWith(
  NEEDS,
  "the trial finds out a mechanism that leaves the network open, or the project closed",
  async () => {
    const { withSeccomp } = await import("../../src/commands/confinement/mechanism.ts");
    await using ws = project();
    const real = withSeccomp("/usr/bin/bwrap", ws.base);
    const tried = (change) =>
      whyNot({ wrap: (launch, view) => real.wrap(launch, change(view), "call") }, {
        system: ["/usr", "/bin", "/lib", "/lib64"],
        folder: Deno.makeTempDirSync({ dir: ws.base }),
      });
    const frozen = ({ paths }) =>
      new Map([...paths].map(([path, access]) => [path, access.replace("write", "read")]));
    assert.equal(await tried((view) => view), undefined);
    assert.equal(await tried((view) => ({ ...view, network: true })), "the network can be reached");
    assert.match(await tried((view) => ({ ...view, paths: frozen(view) })), /the project cannot be written/);
  },
);
