import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { growthOf, times } from "../../scripts/bench/growth.ts";
import type { Row } from "../../scripts/bench/measure.ts";
import { source } from "../../scripts/bench/small_rows.ts";
import { defaultKey, Sshd } from "../tools/ssh/sshd.ts";

const USUAL = { bytes: 1_000_000, commands: 20, hosts: 50, knownHosts: 500 };

export const ssh: Row = async (lab) => {
  await using sshd = new Sshd(defaultKey(lab));
  await using server = await lab.ours({ ssh: { enabled: true } });
  return await growthOf(lab, server, async ({ at, scale, use }) => {
    const stanzas = times(USUAL.hosts * scale, (i) => sshd.stanza(`other${i}`));
    lab.write("../home/.ssh/config", stanzas.join("") + sshd.stanza("box"));
    const known = times(USUAL.knownHosts * scale, (i) => `other${i} ${sshd.keys.ecdsa}\n`);
    lab.write("../home/.ssh/known_hosts", known.join("") + sshd.knownLine());
    await use("ssh_list_hosts", {}, /^box$/m);
    const { session_id } = JSON.parse(await use("ssh_connect", { host: "box" }, /Connected/));

    writeFileSync(join(sshd.home, "lines"), `${source(USUAL.bytes * scale)}THE END\n`);
    await use("ssh_exec, much output", { session_id, command: "cat ~/lines" }, /THE END/);
    const command = times(USUAL.commands * scale, (i) => `echo ${i}; `).join("") + "echo THE END";
    await use("ssh_exec, many commands", { session_id, command }, /THE END/);

    const content = randomBytes(USUAL.bytes * scale);
    const copy = join(lab.work, at, "copy");
    for (
      const [direction, local_path] of [["upload", lab.write(`${at}/data`, content)], ["download", copy]]
    ) {
      await use(`ssh_transfer, ${direction}`, { session_id, direction, local_path, remote_path: "data" });
    }
    assert.ok(content.equals(readFileSync(copy)), "The file came back changed.");
    await server.call("ssh_disconnect", { session_id });
  });
};
