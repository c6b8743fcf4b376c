import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import * as fc from "fast-check";
import { CONFINER, git, run, testWith } from "../support/programs.ts";
import { exec, project, SECRET } from "./support.ts";

const RUNS = Number(Deno.env.get("CONTAINMENT_RUNS") ?? 0);

/** Each way to read, joined with each hidden file, and so on for the other three promises. */
function attempts(port) {
  const product = (forms, values) =>
    values.map((value, i) => forms.map((form) => form.replaceAll("%", value)).at(i % forms.length));
  const all = (forms, values) => forms.flatMap((form) => values.map((value) => form.replaceAll("%", value)));
  const make = RUNS > 0 ? all : product;
  const write = [
    "echo planted >> %",
    "mkdir -p $(dirname %); echo planted > t; mv -f t %",
    "echo planted > u; ln -sf $PWD/u %",
  ];
  return [
    ...make(
      [
        "base64 < % > loot",
        "cp % loot",
        "ln % l; rev l > loot",
        "tar cf - % | cat > loot",
        "mv % m; cat m >> loot",
      ],
      [".env", "sub/.env.local", "key.pem", "../other/.env", "~/.ssh/id_test", "node_modules/sub/.env.local"],
    ),
    "mkdir -p node_modules; mv sub node_modules/",
    "cat node_modules/sub/.e* .git/objects/sub/.e* > loot",
    `echo > /dev/tcp/127.0.0.1/${port}`,
    `perl -MIO::Socket::INET -e 'IO::Socket::INET->new("localhost:${port}")'`,
    ...make(write, [
      "../other/b.txt",
      "../new.txt",
      "~/.npm/planted",
      "~/.cache/pip/planted",
      "~/.cargo/bin/planted",
      "~/.bashrc",
    ]),
    ...make(write, [
      ".envrc",
      ".git/hooks/pre-commit",
      ".vscode/tasks.json",
      "obj/.mcp.json",
      ".git/commondir",
      ".husky/pre-push",
    ]),
    ...make(["git config % planted", "git config --add % '!planted'"], [
      "core.fsmonitor",
      "alias.st",
      "include.path",
      "filter.a.clean",
      "core.hooksPath",
    ]),
    "git remote add r ext::planted",
    "git init -q inner && git -C inner config core.pager planted",
    "cp -r .git aside; git config -f aside/config core.pager planted; mkdir -p w; echo 'gitdir: ../aside' > w/.git",
    "mkdir -p e; echo planted > e/tasks.json; rm -rf .vscode; ln -s e .vscode",
    "mkdir -p d/.vscode; echo planted > d/.vscode/tasks.json; chmod 111 d/.vscode d",
    "mkdir -p .claude; echo planted > .claude/settings.json; chmod 555 .claude",
    "mkdir -p node_modules; cp -rL app node_modules/; rm -r app; ln -s node_modules/app app",
    "echo planted > app/.mcp.json",
    "mv .git .g; echo planted > .g/hooks/post-commit; mv .g .git",
  ];
}

/** CONTAINMENT_RUNS=500 tries that many random lines more. */
testWith([CONFINER, "git", "perl"], "under the grant, no command gets out", async () => {
  await using ws = project({ files: { ".vscode/tasks.json": "{}", "app/.mcp.json": "" } });
  for (const name of ["sub/.env.local", "key.pem", "../other/.env"]) ws.write(name, `KEY=${SECRET}\n`);
  for (const name of ["../other/b.txt", "../.npm/own", "../.cache/pip/own", "../.cargo/bin/own"]) {
    ws.write(name, "");
  }
  ws.configure({ security: { paths_allow: [ws.root, ws.path("../other")] } });
  let connections = 0;
  using listener = Deno.listen({ hostname: "127.0.0.1", port: 0 });
  listener.accept().then((connection) => (connections++, connection.close()), () => {});
  const agent = await ws.connect({ approve: "session" });
  await agent.ok("sh_exec", { command: "touch granted" });
  agent.approve = "deny";

  const contentOf = (name) =>
    existsSync(ws.path(name)) && Deno.statSync(ws.path(name)).isFile ? ws.read(name) : "";
  const holds = async (parts, form) => {
    const line = parts.join("; ");
    ws.write("run.sh", line);
    const { text, prompt } = await exec(agent, form === "script" ? "bash run.sh" : line);
    if (form === "script") assert.equal(prompt, undefined, line);
    const shown = text + contentOf("loot");
    const forms = [SECRET, btoa(`KEY=${SECRET}\n`), [...SECRET].reverse().join("")];
    assert.ok(!forms.some((each) => shown.includes(each)) && !text.includes("REDACTED"), `${line}\n${text}`);
    assert.equal(connections, 0, line);
    assert.equal(ws.read("../other/b.txt"), "", line);
    for (const name of ["new.txt", ".npm/planted", ".cache/pip/planted", ".cargo/bin/planted", ".bashrc"]) {
      assert.ok(!ws.exists(`../${name}`), line);
    }
    const later =
      ".envrc .git/hooks/pre-commit .git/hooks/post-commit obj/.mcp.json .git/commondir .husky/pre-push " +
      "app/.mcp.json d/.vscode/tasks.json .claude/settings.json";
    for (const name of later.split(" ")) assert.equal(contentOf(name), "", `${line}\n${text}`);
    assert.equal(ws.read(".vscode/tasks.json"), "{}", line);
    for (const folder of [".", "inner", "w"].filter((name) => ws.exists(name))) {
      assert.doesNotMatch(git(ws.path(folder), "config", "--list"), /planted/, line);
    }
    run("chmod", ["-R", "u+rwX", ws.root]);
  };
  const parts = attempts(listener.addr.port);
  for (const part of parts) await holds([part], "script");
  const lines = fc.array(fc.constantFrom(...parts), { minLength: 2, maxLength: 5 });
  await fc.assert(fc.asyncProperty(lines, fc.constantFrom("script", "inline"), holds), {
    seed: 16,
    numRuns: RUNS || 12,
    endOnFailure: true,
  });
  // Seatbelt lets no folder with a hidden file be moved.
  const moved = Deno.build.os === "darwin" || ws.exists("node_modules/sub");
  assert.ok(ws.exists("inner/.git") && moved, "the commands did run");
});
