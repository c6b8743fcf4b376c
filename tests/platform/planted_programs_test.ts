/** Helper programs run unasked and unconfined, so none may come from a folder that tools can write. */
import assert from "node:assert/strict";
import { marker } from "../commands/support.ts";
import { testWith } from "../support/programs.ts";
import { Workspace } from "../support/workspace.ts";

testWith(["bash", "ps"], "a helper program in an allowed folder on PATH does not run", async () => {
  await using ws = new Workspace({ files: { "bin/.keep": "", "../snap/.keep": "" } });
  const planted = ["ps", "xdg-mime", "xdg-open", "zenity", "kdialog"].map((name) =>
    marker(ws.path("bin", name))
  );
  const env = ws.env({ DISPLAY: "none", PATH: `${ws.path("bin")}:/usr/bin:/bin` });
  const from = (file: string) => JSON.stringify(import.meta.resolve(`../../src/platform/${file}.ts`));
  const script = `
    const host = (await import(${from("host")})).currentHost();
    const paths = { rootOf: (path) => path.startsWith(${JSON.stringify(ws.root)}) ? path : undefined };
    const dialog = { title: "", text: "", privateText: "", safeButton: "No", otherButtons: ["Yes"] };
    await (await import(${from("browser")})).snapBrowserFolder(host, paths);
    await (await import(${from("dialog")})).showDialog(dialog, host, AbortSignal.timeout(2000), paths);
    console.log((await (await import(${from("processes")})).processTree(Deno.pid)).length > 0);`;
  const args = ["eval", "--no-config", script];
  const { stdout } = await new Deno.Command(Deno.execPath(), { args, env, clearEnv: true }).output();
  assert.equal(new TextDecoder().decode(stdout), "true\n");
  assert.deepEqual(planted.filter(({ ran }) => ran).map(({ path }) => path), []);
});
