/** Each case runs through real `ssh` as well, which must agree. */
import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { join } from "node:path";
import { commandWords } from "../../../src/platform/openssh.ts";
import { run } from "../../support/programs.ts";
import { Workspace } from "../../support/workspace.ts";
import { defaultKey, keygen, Sshd, sshTest, USER } from "./sshd.ts";

const ENABLED = { config: { ssh: { enabled: true, remote_allow_prefix: ["pwd", "touch"] } } };

/** Where `pwd` runs, by real ssh and by us. `ssh` takes its home from the account, so all files are named. */
function comparing(ws: Workspace, agent) {
  const dot = (name: string) => join(ws.home, ".ssh", name);
  const configure = (text: string, identity = "id_ed25519") =>
    ws.write(
      "../.ssh/config",
      `${text}Host *\n UserKnownHostsFile ${dot("known_hosts")}\n GlobalKnownHostsFile /dev/null\n` +
        ` IdentityFile ${dot(identity)}\n IdentityAgent none\n BatchMode yes\n UpdateHostKeys no\n` +
        " KexAlgorithms curve25519-sha256\n",
    );
  const theirs = async (host: string) => {
    const args = ["-F", dot("config"), host, "pwd"];
    const { stdout } = await new Deno.Command("ssh", { args, env: ws.env(), clearEnv: true }).output();
    return new TextDecoder().decode(stdout).trim();
  };
  const ours = async (host: string) => {
    const { session_id } = await agent.json("ssh_connect", { host });
    const text = await agent.ok("ssh_exec", { session_id, command: "pwd" });
    await agent.ok("ssh_disconnect", { session_id });
    return text.match(/^\/.*/m)[0];
  };
  return {
    dot,
    configure,
    ours,
    bothReach: async (host: string, { home }: Sshd) =>
      assert.deepEqual(await Promise.all([theirs(host), ours(host)]), [home, home]),
    bothRefuse: async (host: string, reason: RegExp) =>
      assert.equal((await Promise.all([theirs(host), agent.fails("ssh_connect", { host }, reason)]))[0], ""),
  };
}

Deno.test("KnownHostsCommand is split into words as OpenSSH splits it", () => {
  assert.deepEqual(
    commandWords(String.raw`"/a b/c" %H 'x "y"' d\ e C:\bin "q\"r" ""`),
    ["/a b/c", "%H", 'x "y"', "d e", "C:\\bin", 'q"r', ""],
  );
});

sshTest("two machines behind one address stay apart", async (t) => {
  await using ws = new Workspace(ENABLED);
  const key = defaultKey(ws);
  await using prod = new Sshd(key);
  await using staging = new Sshd(key);
  const agent = await ws.connect({ approve: "session" });
  const { dot, configure, ours, bothReach, bothRefuse } = comparing(ws, agent);
  const behind = (name: string, sshd: Sshd, line: string) =>
    `Host ${name}\n HostName app\n ProxyCommand ${sshd.command.join(" ")}\n ${line}\n`;
  const connect = async (host: string) => (await agent.json("ssh_connect", { host })).session_id;

  await t.step("each has its own connection and its own approvals", async () => {
    configure(behind("prod", prod, "HostKeyAlias p") + behind("staging", staging, "HostKeyAlias s"));
    ws.write("../.ssh/known_hosts", `p ${prod.keys.ed25519}\ns ${staging.keys.ed25519}\n`);
    const onStaging = await connect("staging");
    await agent.ok("ssh_exec", { session_id: onStaging, command: "touch a" });
    await agent.ok("ssh_exec", { session_id: await connect("prod"), command: "touch a" });
    assert.equal(agent.prompts.splice(0).length, 2);
    await bothReach("prod", prod);
  });

  await t.step("a name whose settings changed does not get its old connection", async () => {
    configure(behind("staging", prod, "HostKeyAlias s"));
    await bothRefuse("staging", /has changed/);
    configure(behind("staging", prod, "HostKeyAlias p"));
    await bothReach("staging", prod);
  });

  await t.step("a key approved for one is not trusted for the other", async () => {
    agent.approve = "once";
    const files = (name: string) => `UserKnownHostsFile ${dot(name)}`;
    configure(behind("prod", prod, files("p")) + behind("staging", staging, files("s")));
    assert.deepEqual([await ours("staging"), await ours("prod")], [staging.home, prod.home]);
    assert.equal(agent.prompts.splice(0).length, 2);
    ws.write("../.ssh/s", `app ${prod.keys.ed25519}\n`);
    await bothRefuse("staging", /has changed/);
  });

  await t.step("with UserKnownHostsFile /dev/null no key is remembered", async () => {
    for (const sshd of [prod, staging]) {
      configure(behind("vm", sshd, "UserKnownHostsFile /dev/null\n StrictHostKeyChecking no"));
      await bothReach("vm", sshd);
      assert.match(agent.prompts.pop().message, /StrictHostKeyChecking no.*not be remembered/s);
    }
  });
});

sshTest("options that bear on identity or trust", async (t) => {
  await using ws = new Workspace(ENABLED);
  await using sshd = new Sshd(defaultKey(ws));
  const agent = await ws.connect({ approve: "deny" });
  const { dot, configure, bothReach, bothRefuse } = comparing(ws, agent);
  const [hostKey, otherKey] = [join(sshd.folder, "ed25519.pub"), dot("id_ed25519.pub")];
  ws.write("../.ssh/known_hosts", sshd.knownLine());
  ws.write(
    "../.ssh/by_address",
    `[localhost]:${sshd.port} ${sshd.keys.ed25519}\n${sshd.knownAs} ${ws.read("../.ssh/id_ed25519.pub")}`,
  );
  run("ssh-keygen", ["-q", "-k", "-f", dot("krl"), hostKey]);
  run("ssh-keygen", ["-q", "-k", "-f", dot("other_krl"), otherKey]);
  const lookup = ws.write("../look up", `#!/bin/sh\n[ "$1" = HOSTNAME ] && echo "$2 $3 $4"\nexit 0\n`);
  Deno.chmodSync(lookup, 0o755);
  const noFile = "UserKnownHostsFile none\n StrictHostKeyChecking yes";

  const cases: [string, RegExp?][] = [
    [`RevokedHostKeys ${hostKey}`, /is revoked \(RevokedHostKeys/],
    [`RevokedHostKeys ${dot("krl")}`, /is revoked \(RevokedHostKeys/],
    [`RevokedHostKeys ${dot("missing")}`, /RevokedHostKeys/],
    [`RevokedHostKeys ${dot("config")}`, /RevokedHostKeys.*not a public key/],
    [`RevokedHostKeys ${otherKey}`],
    [`RevokedHostKeys ${dot("other_krl")}`],
    [`KnownHostsCommand "${lookup}" %I %H %t %K\n ${noFile}`],
    [`KnownHostsCommand /bin/echo other %t %K\n ${noFile}`, /not in known_hosts/],
    [
      `KnownHostsCommand /bin/echo @revoked %H ${sshd.keys.ed25519}\n StrictHostKeyChecking yes`,
      /is revoked/,
    ],
    ["KnownHostsCommand /bin/sh -c 'echo no vault >&2; exit 3'", /KnownHostsCommand failed: no vault/],
    [`ProxyJump %r@%h:${sshd.port}`],
    ["ProxyCommand sh -c 'echo token expired >&2; exit 1'", /ProxyCommand said: token expired/],
    ["ProxyCommand no-such-program %h", /ProxyCommand said: .*no-such-program/],
    ["HostKeyAlgorithms ecdsa-sha2-nistp256", /has changed/],
    ["HostKeyAlgorithms ssh-ed25519-cert-v01@openssh.com", /HostKeyAlgorithms/],
    ["Ciphers aes128-cbc", /no matching .*cipher/],
    ["Ciphers aes256-ctr\n MACs hmac-sha2-512"],
    ["PubkeyAcceptedAlgorithms rsa-sha2-512", /ruled out by PubkeyAcceptedAlgorithms/],
    ["PubkeyAuthentication no", /PubkeyAuthentication no/],
    ["PreferredAuthentications password", /PreferredAuthentications/],
    ["RemoteCommand docker exec -i app sh", /RemoteCommand/],
    ["BindInterface no-such0", /BindInterface/],
    ["BindAddress 192.0.2.1", /Cannot connect/],
  ];
  for (const [lines, reason] of cases) {
    await t.step(lines.replaceAll(/\/tmp\S*\/|\n/g, "").slice(0, 70), async () => {
      configure(sshd.stanza("box", lines));
      await (reason ? bothRefuse("box", reason) : bothReach("box", sshd));
    });
  }

  await t.step("CheckHostIP, which ssh itself skips on loopback", async () => {
    const host = `Host box\n HostName localhost\n AddressFamily inet\n Port ${sshd.port}\n User ${USER}\n`;
    configure(`${host} UserKnownHostsFile ${dot("by_address")}\n CheckHostIP yes\n`);
    await agent.fails("ssh_connect", { host: "box" }, /CheckHostIP/);
  });

  await t.step("a key that others can read is not used", async () => {
    configure(sshd.stanza("box"));
    Deno.chmodSync(dot("id_ed25519"), 0o644);
    await bothRefuse("box", /open to other users/);
  });
  assert.deepEqual(agent.prompts, []);
});

/** An ECDSA key in OpenSSH's own format, whose scalar starts with a chosen byte. */
function ecdsaKey(file: string, width: number, first: number) {
  const d = Buffer.concat([Buffer.of(first), Buffer.alloc(width - 1, 0x5a)]);
  const head = { 32: "30310201010420", 48: "303e0201010430", 66: "30500201010442" }[width];
  const tail = { 32: "a00a06082a8648ce3d030107", 48: "a00706052b81040022", 66: "a00706052b81040023" }[width];
  const der = Buffer.from(head + d.toString("hex") + tail, "hex").toString("base64").replace(
    /.{64}/g,
    "$&\n",
  );
  const label = "EC PRIVATE KEY-----";
  Deno.writeTextFileSync(file, `-----BEGIN ${label}\n${der.trim()}\n-----END ${label}\n`, { mode: 0o600 });
  run("ssh-keygen", ["-q", "-p", "-N", "", "-f", file]);
  return run("ssh-keygen", ["-y", "-f", file]);
}

sshTest("every kind of key that ssh-keygen makes logs in", async (t) => {
  await using ws = new Workspace(ENABLED);
  defaultKey(ws);
  const agent = await ws.connect({ approve: "deny" });
  const { dot, configure, bothReach, bothRefuse } = comparing(ws, agent);
  const keys = {};
  for (const format of ["PEM", "PKCS8"]) {
    for (const [type, bits] of [["rsa", "1024"], ["ecdsa", "256"], ["ecdsa", "384"], ["ecdsa", "521"]]) {
      const name = `${type}-${bits}-${format}`;
      keys[name] = keygen(dot(name), { type, more: ["-b", bits, "-m", format] });
    }
  }
  for (const [width, first] of [[32, 0x80], [32, 0], [48, 0xf0], [66, 0], [66, 1]]) {
    const name = `ecdsa-${width}-bytes-from-${first}`;
    keys[name] = ecdsaKey(dot(name), width, first);
  }
  await using sshd = new Sshd(...Object.values(keys));
  ws.write("../.ssh/known_hosts", sshd.knownLine());

  for (const name of Object.keys(keys)) {
    await t.step(name, async () => {
      configure(sshd.stanza("box"), name);
      await bothReach("box", sshd);
    });
  }

  await t.step("one that is locked or too short says so", async () => {
    for (const format of ["PEM", "PKCS8"]) {
      keygen(dot(format), { type: "ecdsa", passphrase: "a passphrase", more: ["-m", format] });
      configure(sshd.stanza("box"), format);
      await bothRefuse("box", /has a passphrase/);
    }
    configure(sshd.stanza("box", "RequiredRSASize 2048"), "rsa-1024-PKCS8");
    await bothRefuse("box", /ruled out by RequiredRSASize/);
  });
});
