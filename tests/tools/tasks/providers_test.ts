import assert from "node:assert/strict";
import { eventually, run, testWith } from "../../support/programs.ts";
import { Workspace } from "../../support/workspace.ts";
import { answers, calls, delegate, says, TestProvider } from "./provider.ts";

const KEYS = Object.fromEntries(
  ["gemini", "nvidia-nim", "groq", "deepseek", "openrouter", "cloudflare-workers-ai"].map((
    id,
  ) => [id, "key-0123456789"]),
);

Deno.test("what each provider needs", async (t) => {
  await using provider = new TestProvider();
  const lines = Array.from({ length: 1500 }, (_, n) => `line ${n + 1} of a long file`).join("\n");
  const providers = { plain: { models: [{ id: "m", tools: false }] } };
  await using ws = provider.workspace({ files: { "long.txt": lines }, keys: KEYS, tasks: { providers } });
  const agent = await ws.connect({ approve: "once", name: "some-editor" });
  const task = (id: string, script, args = {}) => {
    provider.play(...script);
    return delegate(agent, { provider: id, model: "m", ...args });
  };

  await t.step("a warning about the terms is listed, and shown before the task", async () => {
    const { providers } = await agent.json("list_providers");
    for (
      const [id, warning] of [["gemini", /trains on your data/], ["nvidia-nim", /not for commercial use/]]
    ) {
      assert.match(providers.find((each) => each.id === id).warning, warning);
      await task(id, [says("Done.")]);
      assert.match(agent.prompts.pop().message, warning);
    }
  });

  await t.step("a task's record names the client that asked", async () => {
    const { task_id, client } = await task("test", [says("Done.")]);
    assert.equal(client, "some-editor");
    assert.equal(
      (await agent.json("tasks_status")).recent.find((each) => each.task_id === task_id).client,
      client,
    );
  });

  await t.step("capabilities come from the presets, or live from the provider", async () => {
    const capabilities = async (args) =>
      (await agent.json("list_models", args)).models.map((each) => each.capabilities);
    assert.deepEqual(await capabilities({ provider: "groq" }), [{ tools: true, images: false }, {
      tools: true,
      images: true,
    }]);
    const described = {
      id: "a",
      supported_parameters: ["seed"],
      architecture: { input_modalities: ["image"] },
    };
    provider.play(answers(200, { data: [described, { id: "b" }] }));
    assert.deepEqual(await capabilities({ provider: "openrouter", live: true }), [{
      tools: false,
      images: true,
    }, { tools: null, images: null }]);
    await task("plain", [says("Done.")]);
    assert.equal(provider.requests[0].body.tools, undefined);
  });

  await t.step("only a known good ending completes a task, or runs its calls", async () => {
    for (
      const finish of [
        "insufficient_system_resource",
        "aborted",
        "function_call_filter: MALFORMED_FUNCTION_CALL",
      ]
    ) {
      const write = calls([["fs_write", { path: "half", content: "" }]], { finish });
      const { answer, errors } = await task("deepseek", [write, says("Whole.")]);
      assert.deepEqual([answer, ws.exists("half")], ["Whole.", false]);
      assert.ok(errors[0].includes(finish.toLowerCase()));
    }
    const { status, reason } = await task("test", [says("Half", { finish: "recitation" })]);
    assert.deepEqual([status, reason], ["failed", 'The reply ended with "recitation".']);
    assert.equal((await task("test", [says("Whole.", { finish: "STOP" })])).status, "completed");
  });

  await t.step("Cloudflare always gets a reply limit", async () => {
    for (const [given, sent] of [[undefined, 8192], [100, 100]]) {
      await task("cloudflare-workers-ai", [says("Done.")], { max_tokens: given });
      assert.equal(provider.requests[0].body.max_tokens, sent);
    }
  });

  await t.step("a model that is gone is named, with the live ones", async () => {
    const refusals = [
      answers(410, { title: "Gone", status: 410, detail: "The model 'm' has reached its end of life." }),
      answers(400, {
        error: { message: "The model `m` has been decommissioned.", code: "model_decommissioned" },
      }),
    ];
    for (const refusal of refusals) {
      const { reason } = await task("nvidia-nim", [
        refusal,
        answers(200, { data: [{ id: "m" }, { id: "new" }] }),
      ]);
      assert.match(
        reason,
        /(end of life|decommissioned).* m is not available at NVIDIA NIM, which offers: new\.$/,
      );
    }
  });

  await t.step("a task fits into the 8,000 tokens of Groq's free plan", async () => {
    const read = (args) => calls([["fs_read", { path: "long.txt", ...args }]]);
    const steps = [
      read({}),
      read({}),
      ...[300, 600, 900, 1200].map((offset) => read({ offset })),
      says("Read."),
    ];
    let refused = 0;
    const freePlan = () => {
      const { body } = provider.requests.at(-1);
      const requested = Math.ceil(JSON.stringify(body).length / 3.5) + (body.max_tokens ?? 0);
      if (requested <= 8000) return steps.shift()();
      refused++;
      const message =
        `Request too large for model \`m\` on tokens per minute (TPM): Limit 8000, Requested ${requested}, please reduce your message size and try again.`;
      return answers(413, { error: { message, type: "tokens", code: "rate_limit_exceeded" } })();
    };
    const { answer, notes } = await task("groq", Array(20).fill(freePlan));
    assert.deepEqual([answer, refused], ["Read.", 1]);
    assert.match(notes[0], /8,000 tokens/);
    assert.match(provider.toolResults.at(-1), /line 1210 of/);

    steps.push(says("Short."));
    assert.equal((await task("groq", Array(3).fill(freePlan), { max_tokens: 30_000 })).answer, "Short.");
    assert.match((await task("groq", Array(3).fill(freePlan), { prompt: lines })).reason, /shorten the task/);
  });
});

Deno.test("tasks.workspaces keeps tasks to fewer folders than the file tools", async () => {
  await using provider = new TestProvider();
  await using ws = provider.workspace({
    files: { "open/sub/a.txt": "a", "open2/a.txt": "b" },
    tasks: { workspaces: ["~/project/open/", "~/elsewhere"] },
  });
  ws.write("../elsewhere/a.txt", "c");
  const agent = await ws.connect({ approve: "once" });
  await agent.ok("fs_read", { path: ws.path("open2/a.txt") });
  if (Deno.build.os !== "windows") Deno.symlinkSync("../open2", ws.path("open/link"));
  for (const folder of [".", "open2", "open/..", ...ws.exists("open/link") ? ["open/link"] : []]) {
    await agent.fails(
      "run_task",
      { prompt: "Go.", working_directory: ws.path(folder) },
      /outside tasks\.workspaces/,
    );
  }
  await agent.fails(
    "run_task",
    { prompt: "Go.", working_directory: "~/elsewhere" },
    /outside the allowed folders/,
  );
  assert.deepEqual(agent.prompts, []);

  provider.play(calls([["fs_read", { path: "../open2/a.txt" }]]), says("Done."));
  assert.equal((await delegate(agent)).workspace, ws.path("open"));
  assert.match(provider.toolResults[0], /Access denied/);

  provider.play(async () => {
    ws.configure(provider.config({ workspaces: [] }));
    await eventually(async () => (await agent.json("tasks_status")).workspaces.length === 0);
    return calls([["fs_read", { path: "a.txt" }]])();
  });
  assert.match(
    (await delegate(agent, { working_directory: ws.path("open/sub") })).reason,
    /no longer allowed/,
  );
});

// Elsewhere, a test cannot add to the system's store.
if (Deno.build.os === "linux") {
  testWith(
    ["openssl"],
    "a certificate in the system's store is trusted, for providers and portals",
    async () => {
      await using ws = new Workspace();
      const certify = (name: string, ...more: string[]) =>
        run("openssl", [
          ...`req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=${name}`.split(" "),
          ...["-keyout", `${name}.key`, "-out", `${name}.crt`, ...more],
        ], { cwd: ws.root });
      certify("company");
      certify(
        "server",
        ..."-CA company.crt -CAkey company.key -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE"
          .split(" "),
      );
      const reached: string[] = [];
      await using server = Deno.serve(
        {
          hostname: "127.0.0.1",
          port: 0,
          cert: ws.read("server.crt"),
          key: ws.read("server.key"),
          onListen() {},
        },
        ({ url }) => (reached.push(new URL(url).pathname), Response.json({ data: [{ id: "m" }] })),
      );
      const origin = `https://127.0.0.1:${server.addr.port}`;
      ws.configure({
        portal: { enabled: true },
        tasks: { enabled: true, providers: { own: { base_url: origin } } },
      });
      const portal = {
        PORTAL_URL: origin,
        PORTAL_API_KEY: "made-up-key",
        PORTAL_USER_ID: crypto.randomUUID(),
      };
      const connect = (store: string) => ws.connect({ env: { ...portal, SSL_CERT_FILE: ws.path(store) } });
      const [trusting, other] = await Promise.all([connect("company.crt"), connect("missing.crt")]);

      await other.fails(
        "list_models",
        { provider: "own", live: true },
        /Cannot reach.*(UnknownIssuer|certificate)/,
      );
      assert.deepEqual(reached, []);
      assert.equal((await trusting.json("list_models", { provider: "own", live: true })).total, 1);
      await trusting.call("list_resource", { resource: "layout" });
      assert.ok(reached.some((path) => path.startsWith("/auth")), String(reached));
    },
  );
}
