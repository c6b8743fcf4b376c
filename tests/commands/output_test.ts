import assert from "node:assert/strict";
import * as fc from "fast-check";
import { RecentLines } from "../../src/commands/terminal/recent_lines.ts";
import { Screen } from "../../src/commands/terminal/screen.ts";
import { Redactor } from "../../src/policy/redactor.ts";
import { CappedOutput } from "../../src/processes/capped_output.ts";

const plain = new Redactor(undefined);

function feed(collector, text, size) {
  const bytes = new TextEncoder().encode(text);
  for (let at = 0; at < bytes.length; at += size) collector.push(bytes.subarray(at, at + size));
  return collector;
}

Deno.test("capped output is the whole text, or a true head and tail of it, however it arrives", () =>
  fc.assert(
    fc.property(
      fc.integer({ min: 0, max: 20_000 }),
      fc.integer({ min: 7, max: 70_000 }),
      fc.integer({ min: 50, max: 9000 }),
      (count, size, limit) => {
        const text = Array.from({ length: count }, (_, i) => `${i}é😀`).join("");
        const [head, tail] = feed(new CappedOutput(limit), text, size).text(plain).split(
          /\n\[output truncated.*\]\n/,
        );
        if (tail === undefined) return assert.equal(head, text);
        assert.ok(text.startsWith(head) && text.endsWith(tail));
        assert.ok(Math.abs(new TextEncoder().encode(head + tail).length - limit) <= 4);
      },
    ),
    { seed: 1, numRuns: 60 },
  ));

Deno.test("recent lines are the last lines", () =>
  fc.assert(
    fc.property(
      fc.array(fc.constantFrom("", "a", "é b"), { minLength: 1 }),
      fc.integer({ min: 1, max: 12 }),
      (lines, count) => {
        const { text } = feed(new RecentLines(), `${lines.join("\r\n")}\n`, 3).last(count, plain);
        assert.equal(text, lines.slice(-count).join("\n"));
      },
    ),
    { seed: 1 },
  ));

Deno.test("a key whose header was read earlier, or lies before the slice, stays redacted", async () => {
  const redactor = new Redactor("key");
  const header = `-----BEGIN ${"PRIVATE"} KEY-----\r\n`;
  const body = `${"MIIEvQIBADANBgkq".repeat(4)}\r\n`;
  assert.match(
    feed(new RecentLines(), header + body.repeat(5), 50).last(1, redactor).text,
    /^\[REDACTED\S+$/,
  );
  const screen = new Screen(() => {});
  await screen.write(header + body);
  screen.take(redactor);
  await screen.write(body);
  assert.match(screen.take(redactor), /^\[REDACTED\S+$/);
  screen.close();
});
