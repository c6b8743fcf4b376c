import assert from "node:assert/strict";
import { fileURLToPath } from "node:url";
import { posixTest, testWith } from "../support/programs.ts";
import { Workspace } from "../support/workspace.ts";
import { openPage } from "./browser.ts";
import { StandInBrowser } from "./visitor.ts";

async function open(ws: Workspace, env, ...targets) {
  const [config, script] = ["../../deno.json", "./open_from_server.ts"].map((name) =>
    fileURLToPath(import.meta.resolve(name))
  );
  const args = ["run", "-qA", "--config", config, script, ...targets.map((target) => JSON.stringify(target))];
  const { stdout, stderr } = await new Deno.Command(Deno.execPath(), {
    args,
    env: ws.env(env),
    clearEnv: true,
  }).output();
  return new TextDecoder().decode(stdout) + new TextDecoder().decode(stderr);
}

testWith(["chromium"], "a server opens one console, which outlives it and shows a secret once", async () => {
  await using ws = new Workspace();
  await using opener = new StandInBrowser(ws);
  const secret = { label: "API key for reports", value: "shown-just-once" };
  const targets = [{ ticket: "perm_1" }, { form: "any", parameter: "/a b&c" }, { secret }];
  assert.equal(await open(ws, opener.env, ...targets), "opened\n".repeat(3));

  const [onTicket, onForm] = [await opener.visitor(), await opener.visitor()];
  assert.deepEqual(onTicket.route, { view: "approvals", ticket: "perm_1" });
  assert.deepEqual(onForm.route, { view: "settings", form: "any", parameter: "/a b&c" });
  assert.equal(onForm.origin, onTicket.origin);
  assert.notDeepEqual((await onForm.ask("settings")).forms, [], "the server's --tools apply");
  const { secrets } = await onForm.ask("live");
  assert.deepEqual(secrets.map(({ id: _, ...rest }) => rest), [{ label: secret.label }]);

  await using browser = await openPage();
  const { page } = browser;
  await page.goto((await opener.next()).link);
  await page.getByRole("button", { name: "Show it" }).click();
  await page.getByText(secret.value).waitFor();
  await assert.rejects(onForm.ask("reveal", { id: secrets[0].id }), /shown already/);
  await page.reload();
  await page.getByText("Nothing is waiting").waitFor();
  assert.equal(await page.getByText(secret.label).count(), 0);
  browser.assertClean();
});

posixTest("an agent cannot open forms without end", async () => {
  await using ws = new Workspace();
  await using opener = new StandInBrowser(ws);
  const said = await open(ws, opener.env, ...Array(6).fill({ form: "any" }), { ticket: "perm_1" });
  assert.match(said, /^(opened\n){5}The console was just opened 5 times.*\nopened\n$/);
});

Deno.test({
  name: "a Snap browser gets the file in a folder that it can read, unless tools can too",
  ignore: Deno.build.os !== "linux",
  async fn() {
    await using ws = new Workspace();
    await using opener = new StandInBrowser(ws);
    const folder = ws.path("../snap/firefox/common");
    Deno.mkdirSync(folder, { recursive: true });
    Deno.writeTextFileSync(`${ws.base}/xdg-mime`, "#!/bin/sh\necho firefox_firefox.desktop\n", {
      mode: 0o755,
    });
    const env = { ...opener.env, PATH: `${ws.base}:${Deno.env.get("PATH")}` };
    await open(ws, env, { ticket: "perm_1" });
    assert.ok((await opener.next()).file.startsWith(folder));
    ws.configure({ security: { paths_allow: [ws.home] } });
    await open(ws, env, { ticket: "perm_1" });
    assert.ok((await opener.next()).file.startsWith(ws.state));
  },
});

posixTest("a browser that cannot be opened is reported, and leaves no link behind", async () => {
  await using ws = new Workspace();
  await using opener = new StandInBrowser(ws);
  Deno.writeTextFileSync(opener.env.BROWSER, "exit 3\n", { append: true });
  assert.match(await open(ws, opener.env, { ticket: "perm_1" }), /No browser opened: .* exited with code 3/);
  await assert.rejects(opener.next(), Deno.errors.NotFound);
  if (Deno.build.os === "linux") assert.match(await open(ws, {}, { ticket: "perm_1" }), /no desktop/);
});
