import assert from "node:assert/strict";
import { join } from "node:path";
import { pathsInList } from "../../../src/platform/openssh.ts";
import { eventually, run } from "../../support/programs.ts";
import { Workspace } from "../../support/workspace.ts";
import { defaultKey, introduce, keygen, Sshd, sshTest, startAgent, USER } from "./sshd.ts";

const ENABLED = { config: { ssh: { enabled: true } } };

/** Connects, proves that it reached `sshd`, and leaves. */
async function visit(agent, host: string, sshd: Sshd) {
  const { session_id } = await agent.json("ssh_connect", { host });
  assert.ok((await agent.ok("ssh_exec", { session_id, command: "echo $HOME" })).includes(sshd.home));
  await agent.ok("ssh_disconnect", { session_id });
}

Deno.test("the SSH tools are off by default", async () => {
  await using ws = new Workspace();
  const tools = await (await ws.connect()).tools();
  assert.deepEqual(tools.filter(({ name }) => name.startsWith("ssh_")), []);
});

Deno.test("a list of known_hosts files is split between paths, not at every space", () => {
  assert.deepEqual(
    pathsInList("C:\\Users\\A B/.ssh/known_hosts C:\\Users\\A B/.ssh/2 __PROGRAMDATA__\\ssh/k", {
      PROGRAMDATA: "D:\\P",
    }),
    [
      "C:\\Users\\A B/.ssh/known_hosts",
      "C:\\Users\\A B/.ssh/2",
      "D:\\P\\ssh/k",
    ],
  );
  assert.deepEqual(pathsInList("none", {}), []);
});

sshTest("hosts resolve as in a terminal", async (t) => {
  await using ws = new Workspace(ENABLED);
  const dot = (name: string) => join(ws.home, ".ssh", name);
  const usual = defaultKey(ws);
  const special = [
    keygen(dot("rsa_127.0.0.1"), { type: "rsa" }),
    keygen(dot("held")),
    keygen(dot("locked"), { passphrase: "a passphrase" }),
  ];
  await using sshd = new Sshd(usual, ...special);
  await using jump = new Sshd(usual);
  await using keyAgent = await startAgent(dot("agent"));
  for (let n = 0; n < 7; n++) keyAgent.add((keygen(dot(`stray${n}`)), dot(`stray${n}`)));
  keyAgent.add(dot("held"));
  Deno.removeSync(dot("held"));
  ws.write("../.ssh/known_hosts", sshd.knownLine() + jump.knownLine());
  ws.write("../.ssh/conf.d/more", sshd.stanza("included").replaceAll("\n", "\r\n"));
  ws.write(
    "../.ssh/config",
    [
      "Include conf.d/*\nHost matched # a comment\nHost *.wild !not\n",
      "Match !all\n ProxyCommand echo '\"'\n",
      `Match originalhost matched\n HostName 127.0.0.1\n Port ${sshd.port}\n`,
      sshd.stanza('box "other" café+1'),
      sshd.stanza("by-file", "IdentityFile ~/.ssh/rsa_%h"),
      sshd.stanza(
        "by-agent",
        `IdentityAgent ${dot("agent")}`,
        "IdentityFile ~/.ssh/held.pub",
        "IdentitiesOnly yes",
      ),
      sshd.stanza("locked", "IdentityFile ~/.ssh/locked"),
      jump.stanza("bastion"),
      sshd.stanza("behind", "ProxyJump bastion"),
      sshd.stanza("far", `ProxyJump bastion,${USER}@127.0.0.1:${jump.port}`),
      sshd.stanza("proxied", `ProxyCommand ${sshd.command.join(" ")}`),
      sshd.stanza("bad-proxy", "ProxyCommand false"),
      sshd.stanza("loop", "ProxyJump loop2"),
      sshd.stanza("loop2", "ProxyJump loop"),
    ].join(""),
  );
  const agent = await ws.connect({ approve: "deny" });

  await t.step("the list has every name and no pattern", async () => {
    assert.equal(
      (await agent.ok("ssh_list_hosts")).replaceAll("\n", " "),
      "matched box other café+1 by-file by-agent locked bastion behind far proxied bad-proxy loop loop2 included",
    );
  });

  for (const host of ["box", "other", "included", "matched", "by-file", "by-agent", "proxied"]) {
    await t.step(host, () => visit(agent, host, sshd));
  }

  await t.step("through one jump host and through two, all closed afterwards", async () => {
    await visit(agent, "behind", sshd);
    assert.equal(jump.accepted, 1);
    await visit(agent, "far", sshd);
    assert.equal(jump.accepted, 3);
    await eventually(() => jump.open.size + sshd.open.size === 0);
  });

  await t.step("a name need not be ASCII", () => visit(agent, "café+1", sshd));

  await t.step("what cannot work says why", async () => {
    await agent.fails("ssh_connect", { host: "locked" }, /accepted no key.*locked has a passphrase.*ssh-add/);
    await agent.fails("ssh_connect", { host: "loop" }, /form a loop/);
    await agent.fails("ssh_connect", { host: "bad-proxy" }, /Cannot connect to/);
    for (const host of ["-oProxyCommand=true", "a b", "$(true)", ""]) {
      await agent.fails("ssh_connect", { host }, /not a host/);
    }
    assert.deepEqual(agent.prompts, []);
  });

  await t.step("a name outside the config is not contacted until the person agrees", async () => {
    ws.write("../.ssh/config", `Port ${sshd.port}\n`);
    const before = sshd.accepted;
    await agent.fails("ssh_connect", { host: `${USER}@127.0.0.1` }, /Denied/);
    assert.match(agent.prompts[0].message, /not a name in your SSH config/);
    assert.equal(sshd.accepted, before);
    agent.approve = "once";
    await visit(agent, `${USER}@127.0.0.1`, sshd);
  });
});

sshTest("host keys", async (t) => {
  await using ws = new Workspace(ENABLED);
  const key = defaultKey(ws);
  await using sshd = new Sshd(key);
  await using jump = new Sshd(key);
  introduce(ws, sshd);
  const agent = await ws.connect({ approve: "deny" });
  const knownHosts = (text: string) => ws.write("../.ssh/known_hosts", text);

  await t.step("a known key needs no prompt: hashed, of a second kind, or under the plain name", async () => {
    run("ssh-keygen", ["-q", "-H", "-f", knownHosts(sshd.knownLine())]);
    await visit(agent, "box", sshd);
    knownHosts(`# mine\r\n\r\n${sshd.knownLine("ecdsa").trim()}\r\n`);
    await visit(agent, "box", sshd);
    knownHosts(`127.0.0.? ${sshd.keys.ed25519}\n`);
    await visit(agent, "box", sshd);
  });

  await t.step("a changed or revoked key is refused, and nobody is asked", async () => {
    knownHosts(`${sshd.knownAs} ${jump.keys.ed25519}\n`);
    await agent.fails("ssh_connect", { host: "box" }, /has changed.*known_hosts/);
    knownHosts(`${sshd.knownLine()}@revoked * ${sshd.keys.ed25519}\n`);
    await agent.fails("ssh_connect", { host: "box" }, /is revoked/);
    introduce(ws, sshd, "StrictHostKeyChecking yes");
    knownHosts("");
    await agent.fails("ssh_connect", { host: "box" }, /StrictHostKeyChecking/);
    assert.deepEqual(agent.prompts, []);
  });

  await t.step("an unknown key is shown, whatever the config would accept", async () => {
    ws.write(
      "../.ssh/config",
      jump.stanza("bastion") + sshd.stanza("box", "ProxyJump bastion", "StrictHostKeyChecking no"),
    );
    await agent.fails("ssh_connect", { host: "box" }, /Denied/);
    assert.ok(agent.prompts.pop().message.includes(jump.fingerprint()));
    assert.ok(!ws.exists("../.personal-mcp/data/known_hosts"));
  });

  await t.step("each hop's key is approved once, and kept in our own file", async () => {
    agent.approve = "once";
    await visit(agent, "box", sshd);
    await visit(agent, "box", sshd);
    assert.deepEqual(agent.prompts.map(({ message }) => message.match(/SHA256:\S+/)[0]), [
      jump.fingerprint(),
      sshd.fingerprint(),
    ]);
    assert.equal(ws.read("../.personal-mcp/data/known_hosts"), jump.knownLine() + sshd.knownLine());
    assert.equal(ws.read("../.ssh/known_hosts"), "");
  });
});

sshTest("the life of a connection", async (t) => {
  await using ws = new Workspace(ENABLED);
  await using sshd = new Sshd(defaultKey(ws));
  introduce(ws, sshd, "ServerAliveInterval 1", "ServerAliveCountMax 2");
  const agent = await ws.connect();
  const connect = async (by = agent) => (await by.json("ssh_connect", { host: "box" })).session_id;

  await t.step("one serves every call", async () => {
    const session_id = await connect();
    assert.equal(await connect(), session_id);
    await Promise.all(Array.from({ length: 25 }, () => agent.ok("ssh_exec", { session_id, command: "pwd" })));
    assert.equal(sshd.accepted, 1);
    assert.equal(await agent.ok("ssh_list_hosts"), `box (connected: ${session_id})`);
  });

  await t.step("a drop is reported, also to a command that is running", async () => {
    const session_id = await connect();
    run("mkfifo", [join(sshd.home, "pipe")]);
    const running = agent.fails(
      "ssh_exec",
      { session_id, command: "cat ~/pipe" },
      /connection to box dropped.*ssh_connect/,
    );
    using _writer = await Deno.open(join(sshd.home, "pipe"), { write: true });
    sshd.cut();
    await running;
    await agent.fails("ssh_exec", { session_id, command: "pwd" }, /dropped/);
    assert.notEqual(await connect(), session_id);
  });

  await t.step("keep-alive notices a host that has gone silent", async () => {
    const session_id = await connect();
    sshd.frozen = true;
    await agent.fails("ssh_exec", { session_id, command: "pwd" }, /dropped \(Keepalive timeout\)/);
    sshd.frozen = false;
  });

  await t.step("an idle one is closed", async () => {
    ws.configure({ ssh: { enabled: true, idle_timeout_seconds: 1 } });
    const impatient = await ws.connect();
    const session_id = await connect(impatient);
    await eventually(() => sshd.open.size === 0);
    await impatient.fails("ssh_exec", { session_id, command: "pwd" }, /after 1 s without use/);
    await impatient.fails("ssh_disconnect", { session_id: "ssh_0" }, /no SSH session/);
  });
});
