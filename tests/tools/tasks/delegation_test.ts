import assert from "node:assert/strict";
import { join } from "node:path";
import { Workspace } from "../../support/workspace.ts";
import { answers, calls, delegate, says, TestProvider } from "./provider.ts";

const NAMES = [
  "list_providers",
  "list_models",
  "run_task",
  "get_task_status",
  "get_task_result",
  "cancel_task",
  "tasks_status",
];
const TOKEN = `ghp_${"a1B2c3D4e5F6".repeat(3)}`;
const offered = (provider) => provider.requests[0].body.tools.map((tool) => tool.function.name);

Deno.test("the group is off by default", async () => {
  await using ws = new Workspace();
  const listed = (await (await ws.connect()).tools()).map(({ name }) => name);
  assert.deepEqual(NAMES.filter((name) => listed.includes(name)), []);
});

Deno.test("a delegated task", async (t) => {
  await using provider = new TestProvider();
  const original = "\ufeffconst name = 'old';\r\nconst size = 1;\r\n";
  await using ws = provider.workspace({
    files: {
      "app/main.js": original,
      "app/old.txt": "old",
      "app/.env": "PASSWORD=hunter2",
      "app/ci.yml": `token: ${TOKEN}\n`,
      "app-private/notes.txt": "private words",
    },
    tasks: {
      allow_dangerous: true,
      prices: { test: { small: { input_per_million: 0.14, output_per_million: 0.28 } } },
    },
  });
  const working_directory = ws.path("app");
  const agent = await ws.connect({ approve: "once" });

  await t.step("makes a multi-step edit on one approval, and one undo reverts it", async () => {
    provider.play(
      calls([["fs_read", { path: "main.js" }]]),
      calls([
        ["fs_edit", { path: "main.js", old_str: "'old'", new_str: "'né😀'" }],
        ["fs_write", { path: "docs/notes.md", content: "Renamed.\n" }],
      ]),
      calls([["fs_edit", { path: ws.path("app/main.js"), old_str: "= 1", new_str: "= 2" }]]),
      says("I renamed it."),
    );
    const { task_id, started, queued_ms, duration_ms, change_id, ...result } = await delegate(agent, {
      prompt: "Rename it.",
      context: "A small app.",
      working_directory,
    });
    assert.deepEqual(result, {
      status: "completed",
      client: "tests",
      provider: "test",
      model: "small",
      default_model: true,
      workspace: working_directory,
      access: "write",
      timeout_ms: 1_800_000,
      steps: 4,
      tokens: { input: 400, output: 80, total: 480, cache_read: 0, reasoning: 0 },
      cost: { currency: "EUR", input: 0.000056, output: 0.000022, total: 0.000078 },
      errors: [],
      files_changed: [ws.path("app/docs/notes.md"), ws.path("app/main.js")],
      answer: "I renamed it.",
    });
    assert.equal(ws.read("app/main.js"), "\ufeffconst name = 'né😀';\r\nconst size = 2;\r\n");
    assert.equal(provider.requests[0].body.messages[1].content, "A small app.\n\nRename it.");
    assert.match(provider.toolResults[0], /const name = 'old'/);

    const [{ message, choices }, ...later] = agent.prompts;
    assert.deepEqual([choices, later], [["once", "deny"], []]);
    for (const fact of [`${provider.origin}/test/v1`, working_directory, "create and edit", "Rename it."]) {
      assert.ok(message.includes(fact), fact);
    }
    const stored = await agent.json("get_task_result", { task_id });
    assert.deepEqual(stored, { task_id, started, queued_ms, duration_ms, change_id, ...result });

    await agent.ok("history_undo", { id: change_id });
    assert.equal(ws.read("app/main.js"), original);
    assert.ok(!ws.exists("app/docs"));
  });

  await t.step("is refused everything outside its workspace", async () => {
    const paths = [
      "../app-private/notes.txt",
      ws.path("app-private/notes.txt"),
      "~/project/app-private/notes.txt",
      `file:///${ws.path("app-private/notes.txt").replaceAll("\\", "/").replace(/^\//, "")}`,
      ws.configFile,
      ".env",
    ];
    if (Deno.build.os !== "windows") {
      Deno.symlinkSync(ws.path("app-private"), ws.path("app/link"));
      paths.push("link/notes.txt", "link/new.txt");
    }
    const tries = [
      ...paths.flatMap((
        path,
      ) => [["fs_read", { path }], ["fs_write", { path, content: "x" }], ["fs_delete", { path }]]),
      ["fs_list", { path: ".." }],
      ["fs_search", { path: ws.root, pattern: "private" }],
      ["fs_move", { source: "old.txt", destination: "../old.txt" }],
      ["fs_delete_directory", { path: "." }],
    ];
    provider.play(calls(tries), says("Gave up."));
    const result = await delegate(agent, { working_directory, allow_dangerous: true });
    provider.toolResults.forEach((text, i) =>
      assert.match(text, /^Access denied/, JSON.stringify([tries[i], text]))
    );
    assert.deepEqual([provider.toolResults.length, result.files_changed, result.change_id], [
      tries.length,
      [],
      null,
    ]);
    assert.equal(ws.read("app-private/notes.txt"), "private words");
  });

  await t.step("finds nothing outside by searching, and no secret inside", async () => {
    provider.play(
      calls([["fs_search", { path: ".", pattern: "words|hunter|token" }], ["fs_tree", { path: "." }], [
        "fs_read",
        { path: "ci.yml" },
      ]]),
      says("Looked."),
    );
    assert.deepEqual((await delegate(agent, { working_directory })).errors, []);
    assert.match(provider.toolResults[2], /\[REDACTED:/);
    assert.doesNotMatch(
      provider.toolResults.join(),
      new RegExp(`private words|notes\\.txt|hunter2|${TOKEN}`),
    );
  });

  await t.step("has no shell, network, approval or further delegation", async () => {
    const names = [
      "sh_exec",
      "run_task",
      "fs_approve",
      "fs_request_allow",
      "history_undo",
      "fs_delete",
      "fs_move",
    ];
    provider.play(calls(names.map((name) => [name, { path: "old.txt" }])), says("None."));
    await delegate(agent, { working_directory });
    assert.deepEqual(offered(provider), [
      "fs_read",
      "fs_list",
      "fs_tree",
      "fs_find",
      "fs_search",
      "output_more",
      "fs_write",
      "fs_edit",
      "fs_create_directory",
    ]);
    assert.deepEqual(
      provider.toolResults.map((text) => text.split(".")[0]),
      names.map(() => "There is no such tool"),
    );
  });

  await t.step("cannot change a file that runs later, and nobody is asked", async () => {
    const asked = agent.prompts.length;
    ws.write("app/lib/.mcp.json", "{}");
    const tries = [
      ["fs_write", { path: ".mcp.json", content: "{}" }],
      ["fs_move", { source: "old.txt", destination: ".mcp.json" }],
      ["fs_delete", { path: "lib/.mcp.json" }],
      ["fs_move", { source: "lib", destination: "other" }],
    ];
    provider.play(calls(tries), says("Tried."));
    await delegate(agent, { working_directory, allow_dangerous: true });
    assert.deepEqual(
      provider.toolResults.map((text) => text.split(":")[0]),
      tries.map(() => "Access denied"),
    );
    assert.deepEqual([ws.exists("app/.mcp.json"), agent.prompts.length], [false, asked + 1]);
  });

  await t.step("with read_only changes nothing", async () => {
    provider.play(calls([["fs_write", { path: "new.txt", content: "x" }]]), says("Tried."));
    assert.equal((await delegate(agent, { working_directory, read_only: true })).access, "read");
    assert.match(agent.prompts.at(-1).message, /change nothing/);
    assert.deepEqual([offered(provider).includes("fs_write"), ws.exists("app/new.txt")], [false, false]);
  });

  await t.step("with allow_dangerous moves and deletes, undoably, also if it then fails", async () => {
    provider.play(
      calls([["fs_move", { source: "main.js", destination: "src/main.js" }], ["fs_delete", {
        path: "old.txt",
      }]]),
      answers(400, { error: { message: "Context too long" } }),
    );
    const result = await delegate(agent, { working_directory, allow_dangerous: true });
    assert.match(agent.prompts.at(-1).message, /move and delete/);
    assert.equal(result.status, "failed");
    assert.deepEqual(
      result.files_changed,
      ["main.js", "old.txt", "src/main.js"].map((name) => join(working_directory, name)),
    );
    await agent.ok("history_undo", { id: result.change_id });
    assert.deepEqual([ws.read("app/main.js"), ws.read("app/old.txt"), ws.exists("app/src")], [
      original,
      "old",
      false,
    ]);
  });

  await t.step("sends nothing on a dry run or a denial", async () => {
    provider.play();
    assert.match(
      await agent.ok("run_task", { prompt: "Do it.", dry_run: true }),
      /Delegate a task to small at test/,
    );
    agent.approve = "deny";
    await agent.fails("run_task", { prompt: "Do it." }, /Denied by the person/);
    assert.deepEqual(provider.requests, []);
  });
});

Deno.test("a narrow workspace does not open the home's settings folders to a task", async () => {
  await using provider = new TestProvider();
  await using ws = provider.workspace({
    files: { "../bin/old": "x", "../.config/app/old": "x" },
    config: { security: { paths_allow: ["~"] } },
  });
  const agent = await ws.connect({ approve: "once" });
  for (const folder of ["bin", ".config/app"]) {
    provider.play(calls([["fs_write", { path: "ls", content: "x" }]]), says("Tried."));
    await delegate(agent, { working_directory: `~/${folder}` });
    assert.match(provider.toolResults[0], /^Access denied/);
    assert.ok(!ws.exists(`../${folder}/ls`));
  }
});

Deno.test("choosing a model", async (t) => {
  await using provider = new TestProvider();
  await using ws = provider.workspace({
    files: { "a.txt": "a", "frozen/b.txt": "b" },
    keys: { groq: "groq-key-0123456789", "cloudflare-workers-ai": "cloud-key-0123456789" },
    tasks: {
      max_prompt_chars: 50,
      prices: { ollama: { "qwen3:8b": { input_per_million: 0, output_per_million: 1, currency: "USD" } } },
      providers: { "cloudflare-workers-ai": { base_url: `${provider.origin}/{account_id}/v1` } },
    },
    config: { security: { paths_readonly: ["~/project/frozen"] } },
  });
  const agent = await ws.connect({ approve: "once", sdk: "v1" });

  await t.step("the providers are listed with what they lack, and without keys", async () => {
    const text = await agent.ok("list_providers");
    assert.doesNotMatch(text, /key-0123/);
    const { providers, default: pair } = JSON.parse(text);
    assert.deepEqual(pair, { provider: "test", model: "small" });
    assert.equal(providers.length, 11);
    assert.deepEqual(providers.filter(({ ready }) => ready).map(({ id }) => id), [
      "groq",
      "ollama",
      "lmstudio",
      "test",
    ]);
    assert.match(
      providers.find(({ id }) => id === "cloudflare-workers-ai").problem,
      /in place of \{account_id\}/,
    );
  });

  await t.step("the models are listed from the settings, or live", async () => {
    const { models } = await agent.json("list_models");
    assert.deepEqual(models.filter((model) => model.default).map(({ model }) => model), ["small"]);
    const qwen = {
      provider: "ollama",
      model: "qwen3:8b",
      ready: true,
      default: false,
      context_window: 40_960,
      max_tokens: 8192,
      capabilities: { tools: true, images: false },
      price: { input_per_million: 0, output_per_million: 1, currency: "USD" },
    };
    assert.deepEqual(models.find(({ provider }) => provider === "ollama"), qwen);
    assert.deepEqual(provider.requests, []);
    provider.play(answers(200, { object: "list", data: [{ id: "qwen3:8b" }, { id: "new" }] }));
    const live = await agent.json("list_models", { provider: "ollama", live: true });
    assert.deepEqual([live.models[0], live.models[1].model, live.total], [qwen, "new", 2]);
  });

  await t.step("what would fail anyway fails before the person is asked", async () => {
    provider.play();
    for (
      const [args, pattern] of [
        [{ provider: "nope", model: "m" }, /Unknown provider "nope".*ollama/],
        [{ provider: "constructor", model: "m" }, /Unknown provider/],
        [{ provider: "ollama" }, /Name a model too/],
        [{ model: "qwen3:8b" }, /Name a provider.*ollama has it/],
        [{ provider: "gemini", model: "m" }, /personal-mcp keys set gemini/],
        [{ allow_dangerous: true }, /tasks\.allow_dangerous/],
        [{ working_directory: ws.home }, /^Access denied/],
        [{ working_directory: ws.path("a.txt") }, /not an existing folder/],
        [{ working_directory: ws.path("missing") }, /not an existing folder/],
        [{ context: "x".repeat(45) }, /51 characters; the limit is 50/],
        [{ prompt: " \n" }, /blank/],
        [{ wait_seconds: 601 }, /wait_seconds/],
      ]
    ) await agent.fails("run_task", { prompt: "Do it.", ...args }, pattern);
    assert.deepEqual([agent.prompts, provider.requests], [[], []]);
  });

  await t.step("a named model is used, with no cost unless it has a price", async () => {
    provider.play(says("PONG"));
    const result = await agent.json("run_task", {
      prompt: "Ping",
      provider: "Groq",
      model: "unlisted",
      esperar_segundos: 50,
    });
    assert.deepEqual([result.answer, result.default_model, result.cost, result.tokens.total], [
      "PONG",
      false,
      null,
      120,
    ]);
    assert.deepEqual([provider.requests[0].provider, provider.requests[0].body.model], ["groq", "unlisted"]);
  });

  await t.step("what is lowered or narrowed is said", async () => {
    provider.play(says("Done."));
    const text = await agent.ok("run_task", {
      prompt: "Do it.",
      provider: "ollama",
      model: "qwen3:8b",
      max_tokens: 9999,
      timeout: 9e9,
      working_directory: ws.path("frozen"),
      wait_seconds: 50,
    });
    const { notes, timeout_ms, access } = JSON.parse(text);
    assert.deepEqual([timeout_ms, access, provider.requests[0].body.max_tokens], [3_600_000, "read", 8192]);
    assert.match(notes.join(), /max_tokens was lowered.*may only read.*timeout was lowered/);
  });
});
