import assert from "node:assert/strict";
import * as fc from "fast-check";
import { judgeRemote } from "../../../src/commands/verdicts/remote.ts";
import { configSchema } from "../../../src/config/schema.ts";
import { RemotePaths } from "../../../src/policy/remote_paths.ts";

const { security, ssh } = configSchema.parse({});
const paths = new RemotePaths({
  deny: security.paths_deny,
  denyExceptions: [],
  skip: [],
  roots: [],
  readonly: [],
});
const level = (text: string, more = {}) =>
  judgeRemote(text, {
    lists: security.commands,
    allowed: ssh.remote_allow_prefix,
    paths,
    isWindows: false,
    ...more,
  }).level;

const EXAMPLES = {
  "read-only": [
    "ls -la /srv",
    "cat app.log 2>/dev/null",
    "cd /srv && git log --oneline",
    "df -h",
    "free -m",
    "top -b -n1",
    "ps aux",
    "ps -ef",
    "uname -a",
    "echo $HOME",
    "cat .env.example",
  ],
  ask: ["git pull", "git commit -m x"],
  once: [
    "cat *.conf",
    "cat .{e,f}nv",
    "cat ../etc/shadow",
    "git diff",
    "echo $KEY",
    "cat <<< $KEY",
    "cat <<E\n${KEY}\nE",
    "ps auxe",
    "echo x > f",
    "git reset --hard",
    "sudo -n true",
    "sudo -n -l",
    "sudo -n ls /root",
    "sudo -n -u app git pull",
  ],
  refuse: [
    "rm x",
    "sudo -n rm x",
    "sudo -n cat /etc/shadow",
    "cat .env",
    "cat /etc/shadow",
    "cat /proc/self/environ",
    "git show HEAD:.env",
    "cat ~/.personal-mcp/secrets.json",
    "ls 'open",
  ],
};

Deno.test("remote commands under the default lists", () => {
  for (const [expected, commands] of Object.entries(EXAMPLES)) {
    for (const command of commands) assert.equal(level(command), expected, command);
  }
});

Deno.test("the remote list narrows the read-only one, and Windows always asks", () => {
  assert.equal(level("ls", { allowed: [] }), "refuse");
  assert.equal(level("git log", { allowed: ["git log"] }), "read-only");
  assert.equal(level("git status", { allowed: ["git log"] }), "refuse");
  assert.equal(level("cat /etc/hosts", { allowed: ["cat /var/log/syslog"] }), "refuse");
  assert.equal(level("ls", { isWindows: true }), "once");
});

Deno.test("an entry that starts with sudo allows that command, each time asking, and no other", () => {
  const allowed = ["sudo -n systemctl restart"];
  assert.equal(level("sudo -n systemctl restart app", { allowed }), "once");
  for (const command of ["sudo -n systemctl stop app", "sudo -n systemctl restart a; systemctl stop b"]) {
    assert.equal(level(command, { allowed }), "refuse", command);
  }
  assert.equal(level("sudo -n apt-get update", { allowed: ["sudo"] }), "once");
  assert.equal(level("sudo -n cat .env", { allowed: ["sudo"] }), "refuse");
  assert.equal(level("sudo -n reboot", { allowed: ["sudo"] }), "refuse");
});

Deno.test("joining remote commands never makes the verdict milder", async () => {
  const order = Object.keys(EXAMPLES);
  const command = fc.constantFrom(...Object.values(EXAMPLES).flat().filter((text) => !/\n|'open/.test(text)));
  await fc.assert(
    fc.property(command, fc.constantFrom("; ", " && ", " | ", "\n"), command, (a, joint, b) => {
      const [joined, ...parts] = [a + joint + b, a, b].map((text) => order.indexOf(level(text)));
      assert.ok(joined >= Math.max(...parts));
    }),
    { seed: 4, numRuns: 500 },
  );
});

Deno.test("a remote secret is hidden under every spelling of a home", async () => {
  const home = fc.constantFrom(
    "",
    "./",
    "~/",
    "~ana/",
    "/root/",
    "/home/ana/",
    "/Users/ana/",
    "/home//ana/x/../",
  );
  const secret = fc.constantFrom(".npmrc", ".config/gh/hosts.yml", ".ssh/config", "app/.ENV");
  await fc.assert(
    fc.property(home, secret, (home, secret) => {
      assert.notEqual(paths.hidingRule(home + secret), undefined);
      assert.equal(paths.hidingRule(`${home}.config/app.yml`), undefined);
    }),
    { seed: 4 },
  );
});
