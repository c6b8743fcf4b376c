import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { defaultKey, Sshd } from "../tools/ssh/sshd.ts";
import type { Scenario } from "./harness.ts";
import { source, times } from "./inputs.ts";

const USUAL = { bytes: 1_000_000, commands: 20, hosts: 50, knownHosts: 500 };

export const ssh: Scenario = async (bench) => {
  await using sshd = new Sshd(defaultKey(bench.ws));
  await bench.trials(async ({ ws, scale, use, call, write, path, hasServer }) => {
    const stanzas = times(USUAL.hosts * scale, (i) => sshd.stanza(`other${i}`));
    ws.write("../.ssh/config", stanzas.join("") + sshd.stanza("box"));
    const known = times(USUAL.knownHosts * scale, (i) => `other${i} ${sshd.keys.ecdsa}\n`);
    ws.write("../.ssh/known_hosts", known.join("") + sshd.knownLine());
    await use("ssh_list_hosts", {}, /^box$/m);
    if (!hasServer) return;
    const { session_id } = JSON.parse(await use("ssh_connect", { host: "box" }, /Connected/));

    writeFileSync(join(sshd.home, "lines"), `${source(USUAL.bytes * scale)}THE END\n`);
    await use("ssh_exec, much output", { session_id, command: "cat ~/lines" }, /THE END/);
    const command = times(USUAL.commands * scale, (i) => `echo ${i}; `).join("") + "echo THE END";
    await use("ssh_exec, many commands", { session_id, command }, /THE END/);

    const content = randomBytes(USUAL.bytes * scale);
    const copy = path("copy");
    for (
      const [direction, local_path] of [["upload", write("data", content)], ["download", copy]]
    ) {
      await use(
        `ssh_transfer, ${direction}`,
        { session_id, direction, local_path, remote_path: "data" },
        /data/,
      );
    }
    assert.ok(content.equals(readFileSync(copy)), "The file came back changed.");
    await call("ssh_disconnect", { session_id });
  }, { config: { ssh: { enabled: true } } });
};
