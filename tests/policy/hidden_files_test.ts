import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { generateKeyPairSync } from "node:crypto";
import { commitAll, exec, project, SECRET } from "../commands/support.ts";
import { CONFINER, run, testWith } from "../support/programs.ts";
import { KEY_LINES, PRIVATE_KEY, TOKEN } from "../support/secrets.ts";
import { Workspace } from "../support/workspace.ts";

const CERTIFICATE_LINES = KEY_LINES.map((line) => [...line.replace(/=/g, "A")].reverse().join(""));
const CERTIFICATE = `-----BEGIN CERTIFICATE-----\n${
  CERTIFICATE_LINES.join("\n")
}\n-----END CERTIFICATE-----\n`;

Deno.test("files are hidden by what they hold and by their other names", async (t) => {
  const hidden = [
    "prod.env",
    "a/.dev.vars",
    ".dev.vars.staging",
    "terraform.tfstate",
    "terraform.tfstate.backup",
  ];
  const open = ["example.env", "prod.sample.env", ".dev.vars.example", "org.app.env/Main.java"];
  await using ws = new Workspace({
    files: {
      ...Object.fromEntries([...hidden, ...open].map((name) => [name, "A=1\n"])),
      ".env": `KEY=${SECRET}\n`,
      "../.ssh/id_test": SECRET,
      "certs/ca.pem": `\ufeff# Issuer: Test\r\n${CERTIFICATE.replaceAll("\n", "\r\n")}`,
      "both.pem": CERTIFICATE + PRIVATE_KEY,
      "bare.pem": KEY_LINES.join("\n"),
      "app/venv/lib/python3.12/site-packages/certifi/cacert.pem": CERTIFICATE,
      "app/venv/lib/python3.12/site-packages/tornado/test/key.pem": PRIVATE_KEY,
      "docs/plain.txt": "hunter, plainly\n",
    },
  });
  Deno.linkSync(ws.path("docs/plain.txt"), ws.path("docs/twin.txt"));
  const agent = await ws.connect({ approve: "once" });
  const copy = (from, to) => ({
    operations: [{ action: "copy", source: ws.path(from), destination: ws.path(to) }],
  });
  const read = (name) => ({ path: ws.path(name) });

  await t.step("the default patterns", async () => {
    for (const name of hidden) await agent.fails("fs_read", read(name), /paths_deny/);
    for (const name of open) await agent.ok("fs_read", read(name));
  });

  await t.step("a certificate is an ordinary file until it holds a key", async () => {
    assert.ok((await agent.ok("fs_read", read("certs/ca.pem"))).includes(CERTIFICATE_LINES[3]));
    for (const name of ["both.pem", "bare.pem"]) await agent.fails("fs_read", read(name), /\*\.pem/);
    await agent.ok("fs_batch", copy("certs", "copy"));
    await agent.ok("fs_move", { source: ws.path("copy/ca.pem"), destination: ws.path("copy/root.pem") });
    await agent.ok("fs_delete_directory", read("copy"));
    await agent.ok("history_undo");
    await agent.ok("history_undo");
    assert.equal(ws.read("copy/ca.pem"), ws.read("certs/ca.pem"));
    ws.write("copy/ca.pem", PRIVATE_KEY);
    await agent.fails("fs_read", read("copy/ca.pem"), /\*\.pem/);
    await agent.fails("fs_write", { ...read("copy/ca.pem"), content: CERTIFICATE }, /\*\.pem/);
  });

  await t.step("no change makes a .pem that would be hidden, and so could not be undone", async () => {
    const refused = /anything but certificates/;
    await agent.fails("fs_write", { ...read("new.pem"), content: PRIVATE_KEY }, refused);
    await agent.fails("fs_batch", copy("example.env", "new.pem"), refused);
    await agent.ok("fs_write", { ...read("zipped/new.pem"), content: CERTIFICATE });
    ws.write("zipped/key.txt", PRIVATE_KEY);
    await agent.ok("fs_compress", { paths: [ws.path("zipped")], output_path: ws.path("a.zip") });
    ws.write(
      "a.zip",
      Buffer.from(
        Buffer.from(Deno.readFileSync(ws.path("a.zip"))).toString("latin1").replaceAll("key.txt", "key.pem"),
        "latin1",
      ),
    );
    assert.match(
      await agent.ok("fs_extract", { zip_path: ws.path("a.zip"), output_dir: ws.path("out") }),
      refused,
    );
    assert.deepEqual([ws.read("out/zipped/new.pem"), ws.exists("out/zipped/key.pem")], [CERTIFICATE, false]);
    await agent.ok("history_undo");
    assert.ok(!ws.exists("out"));
  });

  await t.step("a folder with a venv is deleted and restored", async () => {
    await agent.ok("fs_delete_directory", read("app"));
    await agent.ok("history_undo");
    assert.equal(ws.read("app/venv/lib/python3.12/site-packages/tornado/test/key.pem"), PRIVATE_KEY);
  });

  await t.step("a hard link to a hidden file", async () => {
    await agent.ok("fs_read", read("docs/twin.txt"));
    Deno.linkSync(ws.path("../.ssh/id_test"), ws.path("docs/home.txt"));
    Deno.linkSync(ws.path(".env"), ws.path("docs/local.txt"));
    for (const name of ["docs/home.txt", "docs/local.txt"]) {
      await agent.fails("fs_read", read(name), /hard link to a hidden file/);
      await agent.fails("fs_batch", copy(name, "x"), /hard link/);
    }
    for (const output of ["lines", "files", "count"]) {
      const found = await agent.ok("fs_search", { path: ws.root, pattern: "hunter", output });
      assert.ok(found.includes("twin.txt") && !/^docs.(home|local)|hunter2/m.test(found), found);
    }
    assert.match(
      await agent.ok("fs_batch", copy("docs", "docs2")),
      /2 hard links to hidden files/,
    );
    await agent.ok("fs_compress", { paths: [ws.path("docs")], output_path: ws.path("docs.zip") });
    const zip = Buffer.from(Deno.readFileSync(ws.path("docs.zip")));
    assert.deepEqual(
      ["twin", "home", "local"].map((name) => [ws.exists(`docs2/${name}.txt`), zip.includes(`${name}.txt`)]),
      [[true, true], [false, false], [false, false]],
    );
    await agent.fails("fs_delete_directory", read("docs"), /hard link to a hidden file/);
    Deno.removeSync(ws.path(".env"));
    await agent.ok("fs_read", read("docs/local.txt"));
  });
});

testWith([CONFINER, "git", "ssh-keygen"], "ordinary commands print no key", async (t) => {
  const generate = (type, options) =>
    generateKeyPairSync(type, options).privateKey.export({ type: "pkcs8", format: "pem" }).toString();
  const curve = () => generate("ec", { namedCurve: "P-384" });
  const files = {
    "server.key": generate("rsa", { modulusLength: 1024 }),
    "notes": curve().replaceAll("\n", "\r\n"),
    "values.yaml": `tls:\n  key: |\n${curve().replace(/^/gm, "    ")}`,
    "both.txt": CERTIFICATE + curve(),
    "ca.pem": CERTIFICATE,
  };
  await using ws = project({ files, config: { security: { commands: { unlisted: "ask" } } } });
  run("ssh-keygen", ["-q", "-t", "ed25519", "-N", "", "-f", ws.path("deploy")]);
  commitAll(ws, "A key");
  const names = ["server.key", "notes", "values.yaml", "both.txt", "deploy"];
  const keyLines = () =>
    names.flatMap((name) => ws.read(name).split(/PRIVATE KEY-----/)[1].match(/[\w+/=]{12,}/g));
  const lines = keyLines();
  ws.write("server.key", files["server.key"].replace(lines[7], KEY_LINES[0]));
  lines.push(KEY_LINES[0]);
  const agent = await ws.connect({ approve: "once" });
  const printed = async (command) => (await exec(agent, command, { working_dir: ws.root })).text;

  await t.step("whole or in pieces", async () => {
    const all = names.join(" ");
    const each = (command) => names.map((name) => `${command} ${name}`).join("; ");
    const commands = [
      ...["sed -n 3,5p", "sort", "sort -r", "tail -n 2", "tac", "grep -v -- ---", "cat -A", "nl"].map(each),
      ...["cut -c 5-30", "fold -w 20", "tr -d '\\n' <", "awk 'NR%2'", "tail -c 90"].map(each),
      `tail -qn 2 ${all} | sort`,
      `paste ${all}`,
      "cut -c 1-30 *.key",
      "git diff",
      "git diff -U0 --color=always",
      "git diff --word-diff",
      "git log -p | grep -v PRIVATE",
      "git blame -L 4,8 server.key",
      "git grep -n '[a-z]' | grep -v KEY",
      "grep -rh --exclude-dir=.git . | sort",
    ];
    for (const command of commands) {
      const text = await printed(command);
      assert.match(text, /REDACTED/, command);
      const pieces = text.match(/[\w+/=]{12,}/g) ?? [];
      const leaked = pieces.filter((piece) => lines.some((line) => line.includes(piece.slice(1, 13))));
      assert.deepEqual(leaked, [], `${command}\n${text}`);
    }
  });

  await t.step("nor a secret without its name or prefix", async () => {
    ws.write("app.properties", `db.main.password=Tq7vLm2xRw9k\ntoken=${TOKEN}\n`);
    const text = await printed("cut -d= -f2 app.properties; cut -d_ -f2 < app.properties");
    assert.ok(text.includes("REDACTED") && !text.includes("Tq7v") && !text.includes(TOKEN.slice(-8)), text);
  });

  await t.step("certificates, hashes and base64 stay", async () => {
    ws.write("data.bin", crypto.getRandomValues(new Uint8Array(300)));
    const command =
      "cat ca.pem; head -4 ca.pem; tail -4 ca.pem; base64 data.bin; sha256sum ca.pem deploy.pub";
    assert.doesNotMatch(await printed(command), /REDACTED|denied/);
    assert.match(await printed("tar cf certs.tar ca.pem && tar xOf certs.tar"), /END CERTIFICATE/);
  });

  await t.step("nor a token in UTF-16, nor a hidden file by another name", async () => {
    ws.write("wide.txt", Buffer.from(`\ufefftoken ${TOKEN}\r\n`, "utf16le"));
    assert.match(await printed("cat wide.txt"), /REDACTED:github_token/);
    Deno.linkSync(ws.path(".env"), ws.path("linked.txt"));
    assert.match(await printed("cat linked.txt"), /hard link to a hidden file/);
    assert.doesNotMatch(await printed("grep -r KEY= ."), /hunter2/);
  });
});
