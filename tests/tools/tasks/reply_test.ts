import assert from "node:assert/strict";
import * as fc from "fast-check";
import { providerError } from "../../../src/tools/tasks/provider_error.ts";
import { CHUNK, Reply } from "../../../src/tools/tasks/reply.ts";
import { costOf, tokensIn } from "../../../src/tools/tasks/usage.ts";
import { chunk, pieces } from "./provider.ts";

const RUNS = { seed: 9, numRuns: 200 };
const scrub = (text: string) => text;

Deno.test("tool calls come out the same however a stream cuts, numbers and interleaves them", async () => {
  const call = fc.record({ name: fc.stringMatching(/^[a-z_]{1,9}$/), arguments: fc.json() });
  const style = fc.constantFrom("interleaved", "all index 0", "no index", "id repeated");
  await fc.assert(
    fc.property(
      fc.array(call, { maxLength: 4 }),
      fc.integer({ min: 1, max: 9 }),
      style,
      (calls, size, style) => {
        const streams = calls.map(({ name, arguments: text }, i) => {
          const index = style === "no index" ? undefined : style === "all index 0" ? 0 : i;
          const id = style === "id repeated" ? `id${i}` : null;
          const rest = pieces(text, size).map((piece) => ({ index, id, function: { arguments: piece } }));
          return [{ index, id: `id${i}`, function: { name } }, ...rest].map((piece, turn) => ({
            piece,
            turn,
          }));
        }).flat();
        if (style === "interleaved") streams.sort((a, b) => a.turn - b.turn);
        const reply = new Reply();
        for (const { piece } of streams) reply.add(CHUNK.parse(chunk({ tool_calls: [piece] })));
        assert.deepEqual(
          reply.calls,
          calls.map((made, i) => ({ id: `id${i}`, type: "function", function: { ...made } })),
        );
      },
    ),
    RUNS,
  );
});

Deno.test("any body makes a short error with a wait that makes sense", async () => {
  const body = fc.oneof(
    fc.jsonValue(),
    fc.record({ error: fc.dictionary(fc.constantFrom("code", "message", "details"), fc.jsonValue()) }),
  );
  await fc.assert(
    fc.property(body, fc.stringMatching(/^[-\w ,:.]{0,30}$/), (body, wait) => {
      const { message, diagnosis: { waitMs } } = providerError(body, {
        headers: new Headers({ "retry-after": wait }),
        scrub,
      });
      assert.ok(message.length < 700 && (waitMs === undefined || waitMs >= 0));
    }),
    RUNS,
  );
  const inAMinute = new Headers({ "retry-after": new Date(Date.now() + 60_000).toUTCString() });
  assert.equal(
    Math.round(providerError({}, { status: 429, headers: inAMinute, scrub }).diagnosis.waitMs / 60_000),
    1,
  );
});

Deno.test("reasoning and cached tokens are parts of the counts, not additions", () => {
  const tokens = tokensIn({
    prompt_tokens: 2_000_000,
    completion_tokens: 500_000,
    total_tokens: 2_500_000,
    prompt_cache_hit_tokens: 7,
    prompt_tokens_details: null,
    completion_tokens_details: { reasoning_tokens: 9 },
  });
  assert.deepEqual(tokens, { input: 2e6, output: 5e5, total: 2.5e6, cache_read: 7, reasoning: 9 });
  const price = { input_per_million: 0.1, output_per_million: 0.2, currency: "USD" };
  assert.deepEqual(costOf(tokens, price), { currency: "USD", input: 0.2, output: 0.1, total: 0.3 });
  assert.equal(tokensIn({ prompt_tokens: 0, completion_tokens: 0 }), null);
});
