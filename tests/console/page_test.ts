import assert from "node:assert/strict";
import { join } from "node:path";
import { eventually, testWith } from "../support/programs.ts";
import { Workspace } from "../support/workspace.ts";
import { openPage } from "./browser.ts";
import { fillAudit, openStore, StandInBrowser, startConsole } from "./visitor.ts";

const FILES = { "a.ts": "const port = 80;\nexport { port };\n", "docs/b.md": "# Title\r\nPort 80\r\n" };

testWith(["chromium"], "the console in a browser", async (t) => {
  await using ws = new Workspace({ files: FILES, config: { tasks: { enabled: true } } });
  await using opener = new StandInBrowser(ws);
  await using running = await startConsole(ws, { args: [], env: opener.env });
  await using browser = await openPage();
  const { page } = browser;
  const agent = await ws.connect();
  const press = (name: string) => page.getByRole("button", { name, exact: true }).click();
  const visit = (name: string) => page.getByRole("link", { name }).click();
  const sees = (text: string | RegExp) => page.getByText(text).first().waitFor();
  const ready = () => page.getByRole("button", { name: "Approve once" }).click({ trial: true });

  await t.step("the file that the browser is given leads in, and leaves no trace", async () => {
    const { file } = await opener.next();
    await page.goto(`file://${file}`);
    await sees("Nothing is waiting for you");
    assert.equal(page.url(), `${running.origin}/#/approvals`);
    assert.throws(() => Deno.statSync(file), Deno.errors.NotFound);
    await page.keyboard.press("2");
    await sees("No changes yet");
    await page.keyboard.press("3");
    await sees("No calls yet");
    await page.reload();
    await visit("Approvals");
  });

  await t.step("a batch edit is shown, approved, made and undone", async () => {
    const args = {
      edits: Object.keys(FILES).map((name) => ({ path: ws.path(name), old_str: "80", new_str: "8080" })),
    };
    await agent.ticket("fs_edit_batch", args);
    await sees("const port = 8080;");
    assert.deepEqual(await page.locator(".diff .path").allTextContents(), [
      `a.ts ${ws.root}/`,
      `b.md ${ws.root}/docs/`,
    ]);
    assert.deepEqual(await page.locator(".removed").allTextContents(), ["const port = 80;", "Port 80"]);
    assert.deepEqual(await page.locator(".added").allTextContents(), ["const port = 8080;", "Port 8080"]);
    assert.equal(ws.read("a.ts"), FILES["a.ts"]);

    await press("Approve once");
    await sees("Approved once");
    await agent.ok("fs_edit_batch", args);
    for (const [name, text] of Object.entries(FILES)) assert.equal(ws.read(name), text.replace("80", "8080"));

    await visit("History");
    await sees("Port 8080");
    await press("Undo this change");
    await press("Cancel");
    await press("Undo this change");
    await page.getByRole("button", { name: "Confirm undo" }).waitFor();
    assert.match(ws.read("a.ts"), /8080/);
    await press("Confirm undo");
    await page.locator(".item .tag", { hasText: "Undone" }).waitFor();
    for (const [name, text] of Object.entries(FILES)) assert.equal(ws.read(name), text);
  });

  await t.step("keys deny and grant a session, and a grant can be revoked", async () => {
    await visit("Approvals");
    const write = (name: string) => ({ path: ws.path(name), content: name });
    await agent.ticket("fs_write", write("denied.txt"));
    await ready();
    await page.keyboard.press("d");
    await sees(/^Denied$/);
    await agent.fails("fs_write", write("denied.txt"), /Denied by the person/);

    await agent.ticket("fs_write", write("first.txt"));
    await ready();
    await page.keyboard.press("s");
    await sees("Approved for the session");
    await agent.ok("fs_write", write("second.txt"));
    await press("Revoke");
    await sees("Every change asks first");
    await agent.ticket("fs_write", write("third.txt"));
    await press("Deny");
    await sees("Nothing is waiting for you");
  });

  await t.step("a delete shows its count and size, offers a session, and ignores stray typing", async () => {
    await agent.ticket("fs_delete_directory", { path: ws.path("docs") });
    await ready();
    assert.match(await page.locator("article").innerText(), /1 file.*18 B/s);
    assert.equal(await page.getByRole("button", { name: "Approve for session" }).count(), 1);
    // In one task of the page, so that no time passes between the keys however busy the machine is.
    await page.evaluate(() =>
      [..."two"].forEach((key) => dispatchEvent(new KeyboardEvent("keydown", { key })))
    );
    await press("Deny");
    await sees(/^Denied$/);
  });

  await t.step("a command shows its text, folder and confinement", async () => {
    await agent.ticket("sh_exec", { command: "npm test && npm run build", working_dir: ws.root });
    await page.locator(".verbatim", { hasText: "npm test && npm run build" }).waitFor();
    const facts = await page.locator("article").innerText();
    assert.ok(facts.includes(ws.root) && /Contained|Confined/.test(facts), facts);
    await press("Deny");
    await sees("Nothing is waiting for you");
  });

  await t.step("names and contents stay text, with hidden characters spelled out", async () => {
    const content = '<img src=x onerror="document.title=1">\nif (admin\u202e) \x1b[2K\u200b\n';
    await agent.ticket("fs_write", { path: ws.path("<b>gpj\u202e.sh"), content });
    await ready();
    assert.deepEqual(await page.locator(".added").allTextContents(), [
      '<img src=x onerror="document.title=1">',
      "if (admin\\u{202e}) \\u{1b}[2K\\u{200b}",
    ]);
    assert.equal(await page.locator(".diff .path b").textContent(), "<b>gpj\\u{202e}.sh");
    assert.equal(await page.locator("main img, main b b, h2 b, strong b").count(), 0);
    assert.doesNotMatch(await page.locator("body").innerText(), /[\u202e\u200b]/);
    await press("Deny");
    await sees("Nothing is waiting for you");
  });

  await t.step("a diff of 5,000 lines is there whole", async () => {
    const content = Array.from({ length: 5000 }, (_, i) => `line ${i + 1}\n`).join("");
    await agent.ticket("fs_write", { path: ws.path("long.txt"), content });
    await ready();
    assert.equal(await page.locator(".added").count(), 5000);
    assert.equal(await page.locator(".added").last().textContent(), "line 5000");
    await press("Deny");
  });

  await t.step("a longer diff says how much is not shown yet", async () => {
    await sees("Nothing is waiting for you");
    await agent.ticket("fs_write", { path: ws.path("longer.txt"), content: "x\n".repeat(12_500) });
    await press("Show more: 501 lines not shown yet");
    await eventually(async () => await page.locator(".added").count() === 12_500);
    await press("Deny");
  });

  await t.step("activity pages and filters 10,000 rows, and notices tampering", async () => {
    using store = openStore(ws);
    fillAudit(store, 10_000);
    await visit("Activity");
    await sees(/intact/);
    await sees("10000.txt");
    assert.equal(await page.locator(".call").count(), 100);
    assert.match(await page.locator(".tools tr", { hasText: "fs_info" }).innerText(), /10,000\s+1\s+2.0 ms/);
    await press("Older");
    await sees(/^9900.txt/);
    await page.getByLabel("Outcome").selectOption("refused");
    await sees(/^7.txt/);
    await page.getByLabel("Search calls").fill("/n/8.txt");
    await sees("No calls match");
    await page.getByLabel("Outcome").selectOption("");
    await sees(/^8.txt/);

    store.run("UPDATE audit SET outcome = 'ok' WHERE outcome = 'refused'");
    await page.reload();
    await page.getByRole("alert").waitFor();
    assert.equal(await page.getByText(/is intact/).count(), 0);
  });

  await t.step("settings are checked as they are typed, and keep the file's comments", async () => {
    Deno.writeTextFileSync(ws.configFile, `// mine\n${Deno.readTextFileSync(ws.configFile)}`);
    const other = join(ws.home, "other");
    await visit("Settings");
    const folders = page.getByLabel("Allowed folders");
    await folders.fill(`${ws.root}\nrelative`);
    await sees(/is the relative path relative/);
    assert.ok(await page.getByRole("button", { name: "Save" }).isDisabled());
    await folders.fill("~");
    await sees(/opens your whole home folder/);
    await folders.fill(`${ws.root}\r\n\n  ${other} `);
    await sees(/other does not exist/);
    await press("Save");
    await sees("Saved, but look at 1 entry");
    const [comment, ...json] = Deno.readTextFileSync(ws.configFile).split("\n");
    assert.equal(comment, "// mine");
    assert.deepEqual(JSON.parse(json.join("\n")).security.paths_allow, [ws.root, other]);

    await visit("Tool groups");
    await page.getByRole("switch", { name: "Shell" }).uncheck();
    await press("Save");
    await eventually(() => /"shell":\s*{\s*"enabled": false/.test(Deno.readTextFileSync(ws.configFile)));
  });

  await t.step("a secret is stored owner-only and never shown again", async () => {
    const file = join(ws.state, "secrets.json");
    await visit("Model providers");
    await page.locator("input[type=password]").first().fill("typed-by-the-person");
    await press("Save");
    await page.getByPlaceholder("Stored, and never shown").waitFor();
    assert.match(Deno.readTextFileSync(file), /typed-by-the-person/);
    assert.equal(Deno.statSync(file).mode & 0o777, 0o600);
    const [reply] = await Promise.all([page.waitForResponse("**/api/form"), page.reload()]);
    assert.doesNotMatch(await reply.text(), /typed-by/);
    await press("Remove");
    await press("Save");
    await eventually(() => !Deno.readTextFileSync(file).includes("typed-by"));
  });

  await t.step("another local server gets the cookie, which is of no use to it", async () => {
    let cookie = "";
    await using other = Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {} }, (request) => {
      cookie ||= request.headers.get("cookie") ?? "";
      return new Response("<p>dev server", { headers: { "content-type": "text/html" } });
    });
    const tab = await browser.context.newPage();
    await tab.goto(`http://127.0.0.1:${other.addr.port}/api/`);
    assert.match(cookie, /^console_/);
    assert.equal(await tab.evaluate(() => localStorage.length), 0);
    const headers = { cookie, origin: running.origin };
    const response = await fetch(`${running.origin}/api/live`, { method: "POST", headers, body: "{}" });
    assert.deepEqual([response.status, Object.keys(await response.json())], [401, ["problem"]]);
    await tab.close();
  });

  await t.step("the page says when the console has stopped, and raised no error on the way", async () => {
    await running.stop();
    await sees("The console has stopped");
    browser.assertClean();
  });
});
