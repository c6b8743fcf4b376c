import assert from "node:assert/strict";
import { Workspace } from "../../support/workspace.ts";

const contents = (listing: string) => [...listing.matchAll(/^ {2}(.*)$/gm)].map((match) => match[1]);

Deno.test("the journal", async (t) => {
  await using ws = new Workspace();
  const agent = await ws.connect();
  const search = async (query: string) => contents(await agent.ok("journal_search", { query }));
  const ssd = "Instalado el nuevo SSD en el portátil";

  await t.step("starts empty", async () => {
    assert.equal(await agent.ok("journal_list"), "No entries.");
    assert.deepEqual(await agent.json("journal_export"), []);
  });

  await t.step("keeps an entry without asking, and none for a dry run", async () => {
    await agent.ok("journal_add", { content: "never saved", dry_run: true });
    const saved = await agent.ok("journal_add", { content: ssd, tags: ["hardware", "mantenimiento"] });
    assert.match(saved, /^Entry \d{13} saved at \d{4}-\d\d-\d\dT\d\d:\d\d/);
    await agent.ok("journal_add", {
      content: "Call the bank",
      tags: ["money", "money", " "],
      category: "todo",
    });
    assert.deepEqual(await agent.json("journal_stats"), {
      total_entries: 2,
      tags: { hardware: 1, mantenimiento: 1, money: 1 },
      categories: { general: 1, todo: 1 },
    });
  });

  await t.step("lists newest first, by page, tag and category", async () => {
    const list = async (args) => contents(await agent.ok("journal_list", args));
    assert.deepEqual(await list({}), ["Call the bank", ssd]);
    assert.deepEqual(await list({ tag: "Hardware", limit: 10 }), [ssd]);
    assert.deepEqual(await list({ tag: "hard" }), []);
    assert.deepEqual(await list({ category: "todo" }), ["Call the bank"]);
    assert.deepEqual(await list({ offset: 1 }), [ssd]);
    assert.match(await agent.ok("journal_list", { limit: 1 }), /continue with offset=1/);
  });

  await t.step("exports", async () => {
    assert.deepEqual((await agent.json("journal_export")).map((entry) => entry.content), [
      ssd,
      "Call the bank",
    ]);
    const markdown = await agent.ok("journal_export", { format: "markdown" });
    assert.match(markdown, /^# Journal\n\n## .* \(general\) #hardware #mantenimiento\n\nInstalado/);
  });

  await t.step("searches blind to case, accents and word order", async () => {
    for (
      const query of [
        "SSD",
        "portatil",
        "PORTÁTIL",
        "porta\u0301til",
        "ssd instalado",
        '"nuevo SSD"',
        "tátil?",
        "hardware",
      ]
    ) {
      assert.deepEqual(await search(query), [ssd], query);
    }
    assert.deepEqual(await search("SSD bank"), []);
  });

  await t.step("finds short words, symbols and scripts without spaces", async () => {
    const entries = ["Learning C++ and C#", "今日は会議がある", "Große Straße", "100% done"];
    for (const content of entries) await agent.ok("journal_add", { content });
    for (const [query, index] of [["c++", 0], ["C#", 0], ["会議", 1], ["STRASSE", 2], ["%", 3]] as const) {
      assert.deepEqual(await search(query), [entries[index]], query);
    }
  });

  await t.step("ranks a phrase over scattered words, and those over parts of words", async () => {
    const entries = ["the red car", "a car that is red", "scared of carpets"];
    for (const content of entries) await agent.ok("journal_add", { content });
    assert.deepEqual(await search("red car"), entries);
  });

  await t.step("takes query syntax as text", async () => {
    for (const query of ['"', "a AND (", "NEAR(x y)", "folded:bank", "-bank", "'; DROP TABLE journal; --"]) {
      assert.deepEqual(await search(query), [], query);
    }
  });

  await t.step("keeps a secret, and shows it in no form", async () => {
    const body = "MIIEowIBAAKCAQEAx".repeat(4);
    const fence = (word: string) => `-----${word} RSA PRIVATE KEY-----`;
    await agent.ok("journal_add", { content: `deploy key\n${fence("BEGIN")}\n${body}\n${fence("END")}` });
    for (
      const [tool, args] of [["journal_list", {}], ["journal_search", { query: "deploy" }], [
        "journal_export",
        {},
      ]]
    ) {
      const text = await agent.ok(tool, args);
      assert.ok(text.includes("deploy key") && !text.includes(body), tool);
    }
    assert.match((await agent.json("journal_export")).at(-1).content, /^deploy key\n.*REDACTED/s);
  });

  await t.step("a filter ignores case and accents, and a blank one is none", async () => {
    await agent.ok("journal_add", { content: "piano", tags: ["Música"], category: "Día" });
    for (const filter of [{ tag: "MÚSICA" }, { tag: "musica", category: "dia" }, { tag: "", limit: 1 }]) {
      assert.deepEqual(contents(await agent.ok("journal_list", filter)), ["piano"]);
    }
  });

  await t.step("refuses what is empty or too long", async () => {
    await agent.fails("journal_add", { content: " \n" }, /empty/);
    await agent.fails("journal_add", { content: "x".repeat(100_001) }, /over 100,000 characters/);
    await agent.fails("journal_search", { query: " " }, /empty/);
    await agent.fails("journal_search", { query: "x ".repeat(300) }, /over 500 characters/);
  });

  await t.step("a note follows the inbox as the person saved it", async () => {
    const inbox = "../.personal-mcp/data/inbox.md";
    const undated = () => ws.read(inbox).replace(/\[\d{4}-\d\d-\d\d \d\d:\d\d\]/g, "[T]");
    await agent.ok("note_quick", { content: "Comprar cable HDMI" });
    assert.equal(undated(), "- [T] Comprar cable HDMI\n");
    ws.write(inbox, "\ufeff# Inbox\r\n- by hand");
    await agent.ok("note_quick", { content: "one\n- two" });
    assert.equal(undated(), "\ufeff# Inbox\r\n- by hand\r\n- [T] one\r\n  - two\r\n");
  });
});

Deno.test("eight servers import once, and lose no entry, note or id", async () => {
  const old = {
    id: 1,
    timestamp: "2025-01-01T00:00:00.000000",
    content: "old",
    tags: [],
    category: "general",
  };
  await using ws = new Workspace({
    files: { "../.personal-mcp/data/journal/journal.jsonl": JSON.stringify(old) },
  });
  const agents = await Promise.all(Array.from({ length: 8 }, () => ws.connect()));
  const written = agents.map((_, server) => Array.from({ length: 25 }, (_, n) => `entry ${server}.${n}`));
  await Promise.all(
    agents.flatMap((agent, server) =>
      written[server].flatMap((content) =>
        ["journal_add", "note_quick"].map((tool) => agent.ok(tool, { content }))
      )
    ),
  );
  const entries = await agents[0].json("journal_export");
  assert.deepEqual(entries.map((entry) => entry.content).sort(), [...written.flat(), "old"].sort());
  assert.equal(new Set(entries.map((entry) => entry.id)).size, entries.length);
  assert.deepEqual(
    ws.read("../.personal-mcp/data/inbox.md").match(/entry .*/g).sort(),
    written.flat().sort(),
  );
});
