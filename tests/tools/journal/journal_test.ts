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

Deno.test("reading back and correcting", async (t) => {
  const old = (id, timestamp, content, tags = []) => JSON.stringify({ id, timestamp, content, tags });
  const filler = Array.from(
    { length: 1100 },
    (_, n) => old(100 + n, "2024-01-01T00:00:00", "nothing at all"),
  );
  await using ws = new Workspace({
    files: {
      "../.personal-mcp/data/journal/journal.jsonl": [
        old(1, "2023-05-01T10:00:00.000000", "A note on my study", ["Work"]),
        ...filler,
        old(2000, "2025-01-31T23:59:59.000000", "Meeting with Ana", ["work"]),
        old(2001, "2025-02-01T00:00:00.000000", "Two meetings", ["WORK"]),
        old(2001, "2025-02-01T00:00:00.000100", "Same id", ["work"]),
      ].join("\n"),
      "../.personal-mcp/data/inbox.md":
        "\ufeff# Inbox\r\n\r\n- [2025-01-15 09:00] Book the meeting room\r\n  on floor 2\r\n* typed by hand\r\n",
    },
  });
  const agent = await ws.connect({ approve: "deny" });
  const list = async (args) => contents(await agent.ok("journal_list", args));
  const search = async (query, args = {}) => contents(await agent.ok("journal_search", { query, ...args }));
  const room = ["Book the meeting room", "on floor 2"];

  await t.step("notes are listed and searched with the entries", async () => {
    await agent.ok("note_quick", { content: "Buy an HDMI cable" });
    assert.deepEqual(await list({ limit: 1 }), ["Buy an HDMI cable"]);
    assert.deepEqual(await list({ offset: 3, limit: 3 }), ["Meeting with Ana", "typed by hand", ...room]);
    assert.deepEqual(await list({ category: "Note" }), ["Buy an HDMI cable", "typed by hand", ...room]);
    assert.deepEqual(await search("hdmi cables"), ["Buy an HDMI cable"]);
  });

  await t.step("a word finds its other forms, and not all that shares its start", async () => {
    assert.deepEqual(await search("meetings"), ["Two meetings", "Meeting with Ana", ...room]);
    for (const query of ["notes", "studies", "studying"]) {
      assert.deepEqual(await search(query), ["A note on my study"]);
    }
  });

  await t.step("dates narrow a list and a search, both ends included", async () => {
    assert.deepEqual(await list({ since: "2025-01-31", until: "2025-01-31" }), ["Meeting with Ana"]);
    assert.deepEqual(await list({ until: "2023" }), ["A note on my study"]);
    assert.deepEqual(await search("meeting", { since: "2025-01-15 09:01", until: "2025-01" }), [
      "Meeting with Ana",
    ]);
    assert.deepEqual(await search("a", { tag: "WORK", until: "2024" }), ["A note on my study"]);
    for (const since of ["2025-02-30", "31/01/2025", "2025-13"]) {
      await agent.fails("journal_list", { since }, /must be a date/);
    }
    await agent.fails("journal_list", { since: "2026", until: "2025" }, /later than until/);
  });

  await t.step("tags ignore case, and may come as one text", async () => {
    await agent.ok("journal_add", { content: "tagged", tags: "Work, home,work," });
    assert.match(await agent.ok("journal_list", { tag: "HOME" }), /\) #Work #home\n/);
    assert.deepEqual((await agent.json("journal_stats")).tags, { Work: 5, home: 1 });
    const { inputSchema } = (await agent.tools()).find(({ name }) => name === "journal_add");
    assert.deepEqual(inputSchema.properties.tags, { type: "array", items: { type: "string" } });
  });

  await t.step("a correction or removal happens only once it is approved", async () => {
    const correction = { id: 2000, content: "Lunch with Ana" };
    await agent.fails("journal_edit", correction, /Denied/);
    await agent.fails("journal_delete", { id: 2000 }, /Denied/);
    assert.match(agent.prompts[0].message, /-Meeting with Ana.*\+Lunch with Ana/s);
    assert.deepEqual(await search("ana"), ["Meeting with Ana"]);
    agent.approve = "once";
    await agent.ok("journal_edit", correction);
    assert.match(
      await agent.ok("journal_search", { query: "lunch" }),
      /^\[2000\] 2025-01-31 23:59 .* #work\n/,
    );
    assert.deepEqual(await search("meeting ana"), []);
    await agent.ok("journal_delete", { id: 2000 });
    assert.deepEqual(await search("ana"), []);
    await agent.fails("journal_delete", { id: 2000 }, /no such entry/);
  });

  await t.step("neither guesses the entry, nor stores a placeholder for a secret", async () => {
    await agent.fails("journal_delete", { id: 2001 }, /2 entries have the id/);
    await agent.ok("journal_delete", { id: 2001, containing: "Same" });
    assert.deepEqual(await list({ since: "2025-02", until: "2025-02" }), ["Two meetings"]);
    await agent.fails("journal_edit", { id: 1, content: "[REDACTED:github_token:1a2b3c4d]" }, /placeholder/);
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
