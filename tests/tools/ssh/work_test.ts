import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { eventually, git, run } from "../../support/programs.ts";
import { KEY_LINES, PRIVATE_KEY } from "../../support/secrets.ts";
import { Workspace } from "../../support/workspace.ts";
import { defaultKey, introduce, Sshd, sshTest } from "./sshd.ts";

async function connected(ws: Workspace, sshd: Sshd) {
  introduce(ws, sshd);
  const agent = await ws.connect({ approve: "deny" });
  const { session_id } = await agent.json("ssh_connect", { host: "box" });
  return { agent, session_id, remote: (name: string) => join(sshd.home, name) };
}

sshTest("ssh_exec", async (t) => {
  const remote_allow_prefix = "cd ls cat echo cut git uptime ps diff sh seq sleep exec touch".split(" ");
  await using ws = new Workspace({
    config: { ssh: { enabled: true, remote_allow_prefix }, shell: { max_output_bytes: 20_000 } },
  });
  await using sshd = new Sshd(defaultKey(ws));
  const { agent, session_id, remote } = await connected(ws, sshd);
  const exec = async (command: string, more = {}) =>
    (await agent.call("ssh_exec", { session_id, command, ...more })).text;
  const asked = () => agent.prompts.splice(0).map(({ choices }) => choices.join(" "));
  writeFileSync(remote("a.txt"), "héllo\n");
  writeFileSync(remote(".env"), "A=hunter2\n");
  git(sshd.home, "init");

  await t.step("what is read-only runs at once, with no input", async () => {
    assert.match(await exec("cat ~/a.txt"), /^Exit code: 0\n.*\[stdout\]\nhéllo/s);
    for (const command of ["uptime", "ps -o pid", "cd ~ && git status", "ls ~ | cat", "cat"]) {
      assert.match(await exec(command), /^Exit code: 0/, command);
    }
    await agent.fails(
      "ssh_exec",
      { session_id, command: "cat ~/missing" },
      /Exit code: 1.*\[stderr\].*No such file/s,
    );
    assert.deepEqual(asked(), []);
  });

  await t.step("every part must be listed, and secrets are refused", async () => {
    for (const command of ["whoami", "ls; whoami", "echo $(whoami)", "ls\nwhoami", "./ls"]) {
      assert.match(await exec(command), /refused.*ssh\.remote_allow_prefix/, command);
    }
    for (
      const command of ["cat ~/.env", `cat < ${remote(".env")}`, "cd ~/.aws; ls", "ls ~/x/../.config/gh"]
    ) {
      assert.match(await exec(command), /hidden as a secret/, command);
    }
    assert.deepEqual(asked(), []);
  });

  await t.step("a link to a secret is refused, and a link to anything else is read", async () => {
    Deno.mkdirSync(remote("app/.aws"), { recursive: true });
    writeFileSync(remote(".npmrc"), "hunter2");
    const links = {
      "it's \\ a $name!": ".env",
      chain: "app/conf",
      "app/conf": "../.env",
      keys: "app/.aws",
      fine: "a.txt",
    };
    for (const [name, target] of Object.entries(links)) Deno.symlinkSync(target, remote(name));
    for (
      const command of [
        `cat "it's \\"' a $name!'`.replace("\\", "\\\\"),
        "cat a.txt ~/chain",
        "cat < chain",
        "cd app && cat conf",
        "cat keys/../conf",
        `cat ${remote(".npmrc")}`,
      ]
    ) {
      assert.match(await exec(command), /hidden as a secret/, command);
    }
    assert.match(await exec("cat fine"), /héllo/);
    assert.deepEqual(asked(), []);
  });

  await t.step("what could change or reveal something asks each time", async () => {
    Deno.linkSync(remote(".env"), remote("hard"));
    for (
      const command of [
        "echo x > ~/made",
        "git -c alias.x=status x",
        "cat ~/.e*",
        "cd ~; cat a.txt",
        "echo $TOKEN",
        "ps e",
        "diff app .git",
        "cat hard",
        "sudo -n ls",
      ]
    ) {
      assert.match(await exec(command), /^Denied/, command);
      assert.deepEqual(asked(), ["once deny"], command);
    }
    assert.ok(!existsSync(remote("made")));
  });

  await t.step("a session grant covers one subcommand", async () => {
    agent.approve = "session";
    await exec(`touch ${remote("one")}`);
    await exec(`touch ${remote("two")}`);
    assert.ok(existsSync(remote("two")));
    assert.deepEqual(asked(), ["once session deny"]);
    await exec("cd ~ && git add a.txt");
    assert.equal(asked().length, 1);
    agent.approve = "once";
  });

  await t.step("output is capped and redacted", async () => {
    assert.match(await exec("seq 300000"), /\n1\n2\n.*output truncated.*\n300000\b/s);
    const token = `ghp_${"a1B2".repeat(9)}`;
    writeFileSync(remote("notes"), token);
    assert.match(await exec("cat ~/notes"), /\[REDACTED:github_token/);
  });

  await t.step("a key that a command cuts up is still redacted", async () => {
    writeFileSync(remote("app/server.key"), PRIVATE_KEY);
    const before = agent.approve;
    agent.approve = "once";
    for (
      const command of [
        "cut -c9-40 ~/app/server.key",
        "cd ~/app && cut -c9-40 *.key",
        "cut -c9-40 < ~/app/server.key",
      ]
    ) {
      const text = await exec(command);
      assert.match(text, /^Exit code: 0.*REDACTED/s, command);
      assert.ok(!KEY_LINES.some((line) => text.includes(line.slice(8, 20))), command);
    }
    agent.approve = before;
  });

  await t.step("a timeout ends the command there, and keeps its output", async () => {
    const text = await exec("sh -c 'echo pid $$; exec sleep 60' | cat", { timeout: 2 });
    assert.match(text, /timed out after 2/);
    const pid = text.match(/pid (\d+)/)[1];
    const state = () =>
      new TextDecoder().decode(
        new Deno.Command("ps", { args: ["-o", "stat=", "-p", pid] }).outputSync().stdout,
      );
    await eventually(() => /^(Z|$)/.test(state()), 10);
  });

  await t.step("a cancelled call ends its command", async () => {
    run("mkfifo", [remote("cancelled")]);
    const controller = new AbortController();
    const running = agent.call("ssh_exec", { session_id, command: "cat ~/cancelled" }, {
      signal: controller.signal,
    });
    using pipe = await Deno.open(remote("cancelled"), { write: true });
    controller.abort();
    await assert.rejects(running);
    // Writing to a pipe fails once its reader is gone.
    await eventually(() => pipe.write(new Uint8Array(1)).then(() => false, () => true));
  });

  await t.step("a background process does not hold up the answer", async () => {
    run("mkfifo", [remote("pipe")]);
    assert.match(await exec("sh -c 'cat ~/pipe & echo started'"), /^Exit code: 0.*started/s);
    writeFileSync(remote("pipe"), "");
  });
});

sshTest("ssh_transfer", async (t) => {
  const bytes = randomBytes(5_000_001);
  const config = { ssh: { enabled: true, max_transfer_bytes: 6_000_000 } };
  await using ws = new Workspace({ config, files: { big: bytes, empty: "", small: "new", ".env": "A=1" } });
  await using sshd = new Sshd(defaultKey(ws));
  const { agent, session_id, remote } = await connected(ws, sshd);
  const args = (direction: string, local: string, remote_path: string) => ({
    session_id,
    direction,
    local_path: ws.path(local),
    remote_path,
  });

  await t.step("nothing moves without approval", async () => {
    writeFileSync(remote("there"), "old", { mode: 0o750 });
    await agent.fails("ssh_transfer", args("upload", "small", "small"), /Denied/);
    await agent.fails("ssh_transfer", args("download", "here", "there"), /Denied/);
    assert.match(
      await agent.ok("ssh_transfer", { ...args("upload", "small", "there"), dry_run: true }),
      /replaces the file/,
    );
    assert.deepEqual([readdirSync(sshd.home), ws.exists("here")], [["there"], false]);
    agent.approve = "once";
  });

  await t.step("files go there and back unchanged, and stay out of the result", async () => {
    for (const name of ["big", "empty"]) {
      assert.match(await agent.ok("ssh_transfer", args("upload", name, `~/${name} é`)), /^Uploaded [^\n]*$/);
      await agent.ok("ssh_transfer", args("download", `back/${name}`, `${name} é`));
      assert.ok(readFileSync(ws.path("back", name)).equals(readFileSync(ws.path(name))));
    }
    assert.ok(readFileSync(remote("big é")).equals(bytes));
  });

  await t.step("a download can be undone", async () => {
    const done = await agent.ok("ssh_transfer", args("download", "small", "there"));
    assert.equal(ws.read("small"), "old");
    await agent.ok("history_undo", { id: done.match(/chg_\w+/)[0] });
    assert.equal(ws.read("small"), "new");
  });

  await t.step("an upload keeps the link to, and the mode of, what it replaces", async () => {
    Deno.symlinkSync("there", remote("link"));
    await agent.ok("ssh_transfer", args("upload", "small", "link"));
    assert.equal(readFileSync(remote("there"), "utf8"), "new");
    assert.equal(Deno.statSync(remote("there")).mode & 0o777, 0o750);
    assert.ok(Deno.lstatSync(remote("link")).isSymlink);
  });

  await t.step("a log that grows during the prompt is downloaded as it then is", async () => {
    writeFileSync(remote("log"), "1");
    agent.approve = () => (writeFileSync(remote("log"), "2", { flag: "a" }), "once");
    await agent.ok("ssh_transfer", args("download", "log", "log"));
    assert.equal(ws.read("log"), "12");
  });

  await t.step("a .pem file is copied only if it holds nothing but certificates", async () => {
    const certificate = PRIVATE_KEY.replaceAll("RSA PRIVATE KEY", "CERTIFICATE");
    for (const name of ["chain.pem", "chain.crt"]) {
      writeFileSync(remote(name), certificate);
      await agent.ok("ssh_transfer", args("download", `${name}.pem`, name));
      assert.equal(ws.read(`${name}.pem`), certificate);
    }
    await agent.ok("ssh_transfer", args("upload", "chain.crt.pem", "chain.pem"));
    writeFileSync(remote("both.pem"), `${certificate}\n${PRIVATE_KEY}`);
    Deno.symlinkSync("both.pem", remote("both.txt"));
    for (
      const given of [
        args("download", "x", "both.pem"),
        args("download", "x", "both.txt"),
        args("upload", "chain.crt.pem", "both.pem"),
        args("upload", "small", "new.pem"),
      ]
    ) await agent.fails("ssh_transfer", given, /hidden as a secret/);
  });

  await t.step("a file that changes after the prompt is asked about again", async () => {
    agent.approve = () => {
      agent.approve = "deny";
      ws.write("small", "changed");
      return "once";
    };
    await agent.fails("ssh_transfer", args("upload", "small", "fresh"), /Denied/);
    assert.ok(!existsSync(remote("fresh")));
  });

  await t.step("what cannot be copied fails before anyone is asked", async () => {
    agent.prompts.length = 0;
    writeFileSync(remote(".env"), "A=1");
    writeFileSync(remote("huge"), new Uint8Array(6_000_001));
    Deno.symlinkSync(".env", remote("innocent"));
    const cases = [
      [args("upload", ".env", "x"), /Access denied/],
      [args("upload", "back", "x"), /not a regular file/],
      [args("upload", "small", "no/such/folder"), /No such file|no folder/],
      [args("upload", "small", sshd.home), /not a regular file/],
      [args("download", "x", ".env"), /hidden as a secret/],
      [args("download", "x", "innocent"), /hidden as a secret/],
      [args("download", "x", "missing"), /does not exist/],
      [args("download", "x", "huge"), /max_transfer_bytes/],
      [args("download", "../outside", "there"), /outside the allowed folders/],
    ];
    for (const [given, reason] of cases) await agent.fails("ssh_transfer", given, reason);
    assert.deepEqual(agent.prompts, []);
  });
});
