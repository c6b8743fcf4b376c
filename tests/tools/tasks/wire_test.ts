import assert from "node:assert/strict";
import { eventually } from "../../support/programs.ts";
import { answers, calls, chunk, delegate, events, says, stalls, TestProvider } from "./provider.ts";

const KEY = "plain-looking-key-4711";
const READ = ["fs_read", { path: "a.txt" }];
const NOW = { "retry-after": "0" };

Deno.test("the loop copes with what providers really send", async (t) => {
  await using provider = new TestProvider();
  await using ws = provider.workspace({
    files: { "a.txt": "alpha\n", "b.txt": "beta\n" },
    keys: { openrouter: KEY, deepseek: KEY, groq: KEY, gemini: KEY },
    tasks: {
      providers: {
        slow: { stall_seconds: 2 },
        newer: { max_tokens_field: "max_completion_tokens" },
        gemini: { base_url: `${provider.origin}/gemini/v1/` },
        lost: { base_url: `${provider.origin}/nowhere` },
      },
    },
  });
  const env = { OPENAI_API_KEY: "other-key", OPENAI_ORG_ID: "org", OPENAI_CUSTOM_HEADERS: "X-Private: 1" };
  const agent = await ws.connect({ approve: "once", env });
  const run = (id: string, ...script) => {
    provider.play(...script);
    return delegate(agent, { provider: id, model: "m" });
  };
  const completes = async (id: string, ...script) => {
    const result = await run(id, ...script, says("Done."));
    assert.deepEqual([result.status, result.reason, result.answer], ["completed", undefined, "Done."]);
    return result;
  };
  const failsWith = async (pattern: RegExp, id: string, ...script) => {
    const result = await run(id, ...script);
    assert.equal(result.status, "failed");
    assert.match(result.reason, pattern);
    assert.equal(provider.requests.length, script.length);
    return result;
  };
  const replayed = () => provider.requests.at(-1).body.messages.filter(({ role }) => role === "assistant");

  await t.step("a provider gets its own key and nothing from OPENAI_* variables", async () => {
    await completes("deepseek");
    assert.equal(provider.requests[0].headers.authorization, `Bearer ${KEY}`);
    await completes("ollama");
    assert.doesNotMatch(JSON.stringify(provider.requests[0].headers), /authorization|org|private/i);
  });

  await t.step("the reply limit goes under one name, and only if asked for", async () => {
    for (
      const [id, max_tokens, expected] of [["test", 50, [50, undefined]], ["newer", 50, [undefined, 50]], [
        "test",
        undefined,
        [undefined, undefined],
      ]]
    ) {
      provider.play(says("Done."));
      await delegate(agent, { provider: id, model: "m", max_tokens });
      const { body } = provider.requests[0];
      assert.deepEqual([body.max_tokens, body.max_completion_tokens], expected);
    }
  });

  await t.step("DeepSeek gets its reasoning back, even when empty", async () => {
    await completes(
      "deepseek",
      calls([READ], { before: [{ reasoning_content: "Let me " }, { reasoning_content: "look." }] }),
      calls([READ], { before: [{ reasoning_content: "", content: null }] }),
    );
    assert.deepEqual(replayed().map((reply) => reply.reasoning_content), ["Let me look.", ""]);
  });

  await t.step("Groq does not, and Ollama gets it under its own name", async () => {
    await completes("groq", calls([READ], { before: [{ reasoning: "Hm." }] }));
    assert.deepEqual(Object.keys(replayed()[0]), ["role", "content", "tool_calls"]);
    await completes("ollama", calls([READ], { before: [{ reasoning: "Hm." }] }));
    assert.deepEqual(Object.keys(replayed()[0]), ["role", "content", "reasoning", "tool_calls"]);
  });

  await t.step("OpenRouter gets its reasoning blocks back whole and in order", async () => {
    const block = { type: "reasoning.text", format: "anthropic-claude-v1", index: 0 };
    const sealed = [{ type: "reasoning.encrypted", data: "AAA", index: 0 }, {
      type: "reasoning.encrypted",
      data: "BBB",
      index: 0,
    }];
    const fragments = [{ ...block, text: "Let me ", signature: "" }, { ...block, text: "look." }, {
      ...block,
      signature: "sig",
    }];
    await completes(
      "openrouter",
      calls([READ], { before: [...fragments, ...sealed].map((one) => ({ reasoning_details: [one] })) }),
    );
    assert.deepEqual(replayed()[0].reasoning_details, [
      { ...block, text: "Let me look.", signature: "sig" },
      ...sealed,
    ]);
  });

  await t.step("Gemini's calls come whole, without index or id, and keep their signature", async () => {
    const extra_content = { google: { thought_signature: "c2ln" } };
    const whole = (path, extra) => ({
      id: "",
      type: "function",
      function: { name: "fs_read", arguments: `{"path":"${path}"}` },
      ...extra,
    });
    const usage = {
      prompt_tokens: 10,
      completion_tokens: 5,
      total_tokens: 65,
      prompt_tokens_details: { cached_tokens: 4 },
    };
    const result = await completes(
      "gemini",
      events(chunk({ tool_calls: [whole("a.txt", { extra_content })] }), {
        ...chunk({ tool_calls: [whole("b.txt")] }, "stop"),
        usage,
      }, "data: [DONE]"),
    );
    assert.deepEqual(replayed()[0].tool_calls.map((call) => call.extra_content), [extra_content, undefined]);
    assert.match(provider.toolResults.join(), /alpha.*beta/s);
    assert.deepEqual(result.tokens, { input: 110, output: 75, total: 185, cache_read: 4, reasoning: 0 });
  });

  await t.step("whole calls that share an index and have no id stay apart", async () => {
    const whole = (path) =>
      chunk({ tool_calls: [{ index: 0, function: { name: "fs_read", arguments: `{"path":"${path}"}` } }] });
    await completes("test", events(whole("a.txt"), whole("b.txt"), "data: [DONE]"));
    assert.match(provider.toolResults.join(), /alpha.*beta/s);
  });

  await t.step("malformed arguments run nothing, and are not replayed", async () => {
    const garbled = ['{"path": "a.txt", "content": "cut', "[1]", "null", "{'path': 1}"];
    const result = await completes(
      "ollama",
      calls([...garbled.map((text) => ["fs_write", text]), ["fs_read", ""]], { finish: "length" }),
    );
    assert.deepEqual(replayed()[0].tool_calls.map((call) => call.function.arguments), Array(5).fill("{}"));
    for (const text of provider.toolResults.slice(0, 4)) {
      assert.match(text, /not a whole JSON object.*cut off/);
    }
    assert.match(provider.toolResults[4], /Invalid arguments for fs_read/);
    assert.equal(result.errors.length, 5);
    assert.equal(ws.read("a.txt"), "alpha\n");
  });

  await t.step("Groq's tool_use_failed is tried again", async () => {
    const error = {
      message: "Failed to call a function.",
      code: "tool_use_failed",
      failed_generation: "<fun",
    };
    await completes("groq", answers(400, { error }, NOW));
  });

  await t.step("an error inside a 200 is an error", async () => {
    const error = { code: 402, message: "Insufficient credits" };
    const inChoice = { choices: [{ delta: {}, finish_reason: "error", error }] };
    for (
      const step of [
        answers(200, { error }),
        answers(200, [{ error }]),
        events(chunk({ content: "Su" }), { error }),
        events([{ error }]),
        events(inChoice),
      ]
    ) {
      const result = await failsWith(/402: "Insufficient credits".*out of credit/, "openrouter", step);
      assert.equal(result.answer, null);
    }
  });

  await t.step("a passing one is tried again, and nothing of the broken reply is used", async () => {
    const write = {
      index: 0,
      id: "c",
      function: { name: "fs_write", arguments: '{"path":"a.txt","content":""}' },
    };
    const result = await completes(
      "openrouter",
      events(chunk({ tool_calls: [write] }), { error: { code: 502, message: "Down" } }),
      events(chunk({ tool_calls: [write] })),
    );
    assert.match(result.errors.join(), /502: "Down".*broke off/);
    assert.equal(ws.read("a.txt"), "alpha\n");
  });

  await t.step("a 429 is waited out, wherever it names the wait", async () => {
    const retryInfo = { "@type": "type.googleapis.com/google.rpc.RetryInfo", retryDelay: "0.2s" };
    const result = await completes(
      "gemini",
      answers(429, { error: { message: "Slow down" } }, { "retry-after": "1" }),
      answers(429, [{
        error: { code: 429, message: "Quota", status: "RESOURCE_EXHAUSTED", details: [{}, retryInfo] },
      }]),
      answers(429, { error: { message: "Please try again in 300ms.", code: "rate_limit_exceeded" } }),
    );
    assert.deepEqual(result.errors.map((error) => /Trying again in (\S+)/.exec(error)[1]), [
      "1",
      "0.2",
      "0.3",
    ]);
    assert.ok(provider.requests[1].at - provider.requests[0].at >= 990);
  });

  await t.step("unless it is too long, or never ends", async () => {
    await failsWith(
      /wait of 450 s/,
      "groq",
      answers(429, { error: { message: "Please try again in 7m30s." } }),
    );
    await failsWith(
      /503.*Gave up after 4 tries/,
      "ollama",
      ...Array(4).fill(answers(503, { error: "busy" }, NOW)),
    );
  });

  await t.step("a stalled stream is dropped and tried again", async () => {
    const stalled = stalls();
    const result = await completes("slow", stalled);
    assert.match(result.errors[0], /stalled: it sent nothing for 2 s/);
    await eventually(() => !stalled.open);
  });

  await t.step("keep-alive comments, padding and a reply that is not streamed are fine", async () => {
    const streamed = await run(
      "deepseek",
      events(": keep-alive", chunk({ content: "Hi" }), ": keep-alive", "data: [DONE]"),
    );
    assert.deepEqual([streamed.answer, streamed.tokens, streamed.cost], ["Hi", null, null]);
    const message = {
      role: "assistant",
      content: null,
      tool_calls: [{ id: "1", function: { name: "fs_read", arguments: { path: "b.txt" } } }],
    };
    await completes(
      "deepseek",
      () => new Response(`\n\n${JSON.stringify({ choices: [{ message, finish_reason: "stop" }] })}`),
    );
    assert.match(provider.toolResults[0], /beta/);
  });

  await t.step("a key that an error quotes is kept out of results and records", async () => {
    const error = { message: `${"x".repeat(490)}${KEY}` };
    await failsWith(/401: "x+\[key\]".*check the key/, "groq", answers(401, { error }));
    assert.equal((await run("groq", says(`It is ${KEY}.`))).answer, "It is [key].");
    for (const { name, isFile } of Deno.readDirSync(`${ws.state}/data`)) {
      if (isFile && !name.endsWith("-shm")) {
        assert.ok(!ws.read(`../.personal-mcp/data/${name}`).includes(KEY.slice(0, 9)), name);
      }
    }
  });

  await t.step("a redirect is not followed", async () => {
    const location = `${provider.origin}/test/v1/chat/completions`;
    await failsWith(/answered 307/, "groq", () => new Response(null, { status: 307, headers: { location } }));
  });

  await t.step("a wrong address is named", async () => {
    await failsWith(/404.*base_url/, "lost");
    await failsWith(
      /did not answer in the OpenAI format/,
      "test",
      () => new Response("<html>Sign in</html>"),
    );
  });

  await t.step("an answer that is not one says so", async () => {
    await failsWith(/content filter/, "test", says("", { finish: "content_filter" }));
    await failsWith(/Raise max_tokens/, "test", says("", { finish: "length" }));
    await failsWith(/empty/, "test", says(""));
    const cut = await run("test", says("Half a", { finish: "length" }));
    assert.deepEqual([cut.status, cut.answer], ["failed", "Half a"]);
    await failsWith(
      /tool call written as text/,
      "ollama",
      says('{"name": "fs_read", "arguments": {"path": "a.txt"}}'),
    );
    const quoting = await run("ollama", says('The schema has {"name": "fs_read"} in it.'));
    assert.equal(quoting.status, "completed");
  });
});
