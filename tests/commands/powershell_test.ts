import assert from "node:assert/strict";
import { testWith } from "../support/programs.ts";
import { Workspace } from "../support/workspace.ts";
import { exec, project } from "./support.ts";

testWith(["pwsh", "git"], "PowerShell, unconfined as on Windows", async (t) => {
  const shell = { default_shell: "powershell", confinement: false };
  const security = { commands: { unlisted: "refuse" } };
  await using ws = project({ files: { "a.py": "12345", "sub/f": "" }, config: { shell, security } });
  const agent = await ws.connect({ approve: "once" });
  const allAre = async (expected, lines) => {
    for (const command of lines.trim().split("\n")) {
      const { text } = await agent.call("sh_exec", { command, dry_run: true });
      const actual = /^Access denied/.test(text)
        ? "refused"
        : /needs no approval/.test(text)
        ? "read-only"
        : "asks";
      assert.equal(actual, expected, `${command}\n${text}`);
    }
  };

  await t.step("runs a read-only script", async () => {
    const script = "$files = Get-ChildItem *.py\n$files | ForEach-Object { $_.Length }";
    assert.equal(
      await agent.ok("sh_script", { script, working_dir: ws.root, timeout: 30 }),
      "Exit code: 0\n[stdout]\n5",
    );
  });

  await t.step("keeps text, tables and exit codes", async () => {
    const { text } = await exec(
      agent,
      "echo 'é \"a\"'; gi a.py | select Name, Length; git rev-parse nothing",
    );
    assert.match(text, /^Exit code: 128\n.*é "a".*a\.py +5/s);
  });

  await t.step("reads aliases, blocks and variables", () =>
    allAre(
      "read-only",
      `
      gci -Recurse | ? { $_.Length -gt 1 } | % { $_.Name.ToUpper() } | select -First 3
      $ErrorActionPreference = 'Stop'; cd sub; gc ../a.txt -Tail 1
      if (Test-Path a.txt) { "$env:HOME $(Get-Date)" } 2>$null
      git status && git log --oneline -3`,
    ));

  await t.step("finds a command wherever it stands", () =>
    allAre(
      "refused",
      `
      echo (X)
      echo "$(X)"
      echo @{ a = X }
      gci | % { X }
      & 'X'
      & $a
      iex 'echo a'
      Get-Content -Path:.env
      gc a.txt, .env
      gci /etc
      using module ./a.psm1
      echo ‘a’; X`,
    ));

  await t.step("asks about what could act or show more", () =>
    allAre(
      "asks",
      `
      echo (del a.txt)
      del sub -r -fo
      echo a > b
      gci | % Delete
      (gi a.txt).Delete()
      (gi a.txt).IsReadOnly = $true
      [IO.File]::ReadAllText('.env')
      '.env' -as 'IO.StreamReader'
      \${C:a.txt}
      $env:PATH = '.'
      $PSDefaultParameterValues = @{}
      echo a -ov PSModuleAutoLoadingPreference
      gci -Force | gc
      gc .e*
      gc ('.e' + 'nv')
      sls KEY *
      gci env:
      git log 'a" "--output=x'
      git log --% --output=x`,
    ));

  await t.step("a session keeps its folder and objects", async () => {
    const { session_id } = await agent.json("sh_session_start", { shell: "powershell" });
    await agent.ok("sh_session_send", { session_id, command: "$a = 1, 2, 3; $env:B = 'it''s'; cd sub" });
    const text = await agent.ok("sh_session_send", {
      session_id,
      command: '"$($a.Count) $env:B $((gci).Name)"',
    });
    assert.equal(text, "3 it's f\nExit code: 0");
    const send = (command) => exec(agent, command, { session_id }, "sh_session_send");
    assert.match((await send("Get-Content")).text, /Path\[0\]:\n\[Waiting for input/);
    assert.match((await send("f")).prompt.message, /Type a line into a running program/);
  });
});

Deno.test(
  {
    name: "cmd runs plain commands, asks about the rest, and has sessions",
    ignore: Deno.build.os !== "windows",
  },
  async () => {
    await using ws = new Workspace({
      files: { "a b.txt": "hello", ".env": "" },
      config: { shell: { default_shell: "cmd" }, security: { commands: { unlisted: "ask" } } },
    });
    const agent = await ws.connect({ approve: "once" });
    assert.equal(
      await agent.ok("sh_exec", { command: "echo hola", shell: "cmd" }),
      "Exit code: 0\n[stdout]\nhola",
    );
    assert.match(
      await agent.ok("sh_script", { script: '@echo off\r\nrem list\r\ndir /b\r\ntype "a b.txt"' }),
      /a b.txt\s+hello/,
    );
    await agent.fails("sh_exec", { command: "type .ENV" }, /^Access denied/);
    assert.deepEqual(agent.prompts, []);
    assert.match((await exec(agent, "echo a> out.txt")).prompt.message, /Unconfined/);
    assert.equal(ws.read("out.txt"), "a\r\n");

    ws.write("sub/ask.bat", "@set /p B=name?\r\n@echo got %B%\r\n");
    const { session_id } = await agent.json("sh_session_start");
    const send = async (command) => (await exec(agent, command, { session_id }, "sh_session_send")).text;
    await send("cd sub");
    await send("set A=kept");
    // Wine gives a process on a pseudo-console no standard handles, so these name the console.
    assert.match(await send("cmd /c ask.bat <CON >CON"), /name\?\n\[Waiting for input/);
    assert.match(await send("typed"), /got typed/);
    assert.equal(await send("echo %A%>CON&dir /b >CON"), "kept\nask.bat\nExit code: 0");
    assert.match(await send("type missing"), /Exit code: 1$/);
  },
);
