import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import UTF8_FILES from "../../src/commands/shells/utf8_files.ps1" with { type: "text" };
import { findProgram, run, testWith } from "../support/programs.ts";
import { Workspace } from "../support/workspace.ts";

const SHELL = Deno.build.os === "windows" ? "powershell" : "pwsh";
// What 5.1 calls utf8, version 7 calls utf8BOM.
const SETUP = SHELL === "pwsh" ? UTF8_FILES.replaceAll("'utf8'", "'utf8BOM'") : UTF8_FILES;

testWith([SHELL], "Windows PowerShell is made to keep files in UTF-8, with no new BOM", async () => {
  await using ws = new Workspace({
    files: {
      ".gitignore": "año\n",
      "a.json": '"süß"\n',
      "marked.txt": "\ufeffa\n",
      "wide.txt": Buffer.from("\ufeffa\n", "utf16le"),
    },
  });
  const script = `
    echo x >> .gitignore; 'ñ', 'b' > new.txt; 'b' >> marked.txt; 'b' >> wide.txt; 'gone' > $null
    (Get-Content a.json) -replace 's', 'S' | Set-Content *.json
    Add-Content -LiteralPath '[1].txt' 'é'; 'é' | Set-Content asked.txt -Encoding unicode
    Set-Content env:KEPT yes; $env:KEPT
    Set-Content missing/a.txt x -ErrorAction SilentlyContinue; $?`;
  const printed = run(findProgram(SHELL), ["-NoProfile", "-Command", `${SETUP}; ${script}`], {
    cwd: ws.root,
  });
  const read = (name, encoding = "utf8") =>
    Buffer.from(Deno.readFileSync(ws.path(name))).toString(encoding).replaceAll("\r", "");
  assert.deepEqual(
    [".gitignore", "new.txt", "marked.txt", "a.json", "[1].txt"].map((name) => read(name)),
    ["año\nx\n", "ñ\nb\n", "\ufeffa\nb\n", '"Süß"\n', "é\n"],
  );
  assert.deepEqual([read("wide.txt", "utf16le"), read("asked.txt", "utf16le")], [
    "\ufeffa\nb\n",
    "\ufeffé\n",
  ]);
  assert.deepEqual(printed.trim().split(/\s+/), ["yes", "False"]);
});

testWith([SHELL], "a command in Windows PowerShell gets that set-up, and the agent is told", async () => {
  await using ws = new Workspace({ files: { ".gitignore": "año\n" } });
  // Elsewhere, version 7 stands in under 5.1's name.
  const powershell = SHELL === "pwsh"
    ? ws.write("../bin/powershell", `#!/bin/sh\nexec '${findProgram(SHELL)}' "$@"`)
    : findProgram(SHELL);
  if (SHELL === "pwsh") Deno.chmodSync(powershell, 0o755);
  ws.configure({ shell: { default_shell: "powershell", shell_map: { powershell }, confinement: false } });
  const agent = await ws.connect({ approve: "once" });
  assert.match((await agent.tools()).find(({ name }) => name === "sh_exec").description, /5\.1 \(no &&/);
  const command = "echo x >> .gitignore; Get-Content .gitignore; (Get-Command Out-File).CommandType";
  assert.match(await agent.ok("sh_exec", { command }), /año\s+x\s+Function/);
  await agent.fails("sh_exec", { command: "echo a &&" }, /has no && or/);
});
