import assert from "node:assert/strict";
import * as fc from "fast-check";
import { isCloudOnly } from "../../src/platform/cloud_files.ts";
import { Redactor } from "../../src/policy/redactor.ts";
import { ByteFilter } from "../../src/search/contents/byte_filter.ts";
import { inJavaScript } from "../../src/search/contents/dialect.ts";
import { Lines } from "../../src/search/contents/lines.ts";
import { compilePattern } from "../../src/search/contents/pattern.ts";
import { Probe, Signer } from "../../src/search/index/signature.ts";
import { lineTexts, regexes } from "./support.ts";

Deno.test("neither the prefilter nor the signature rules out a line that matches", async () => {
  const signer = new Signer();
  let matched = 0, ruledOut = 0;
  await fc.assert(
    fc.property(regexes, fc.boolean(), lineTexts, (source, caseSensitive, text) => {
      const pattern = compilePattern({ pattern: source, literal: false, caseSensitive });
      const expected = new RegExp(inJavaScript(source), caseSensitive ? "u" : "iu").test(text);
      const signature = signer.sign(text);
      const mayMatch = new Probe(pattern.clauses).mayMatch(signature, 0, signature.length);
      assert.equal(new Lines(`${text}\n`, new Redactor("key")).matches(pattern, 9).length, Number(expected));
      assert.ok(mayMatch || !expected);
      matched += Number(expected);
      ruledOut += Number(!mayMatch);
    }),
    { seed: 6, numRuns: 6000 },
  );
  assert.ok(matched > 1000 && ruledOut > 1000, `${matched} matched, ${ruledOut} ruled out`);
});

Deno.test("the byte filter rules out a file only if it has none of the texts", async () => {
  const texts = (minLength, maxLength) =>
    fc.array(fc.constantFrom(..."abAB_ \n"), { minLength, maxLength }).map((letters) => letters.join(""));
  let ruledOut = 0;
  await fc.assert(
    fc.property(
      fc.array(texts(5, 40), { minLength: 1, maxLength: 3 }),
      fc.tuple(texts(0, 60), texts(0, 60)),
      (wanted, [before, after]) => {
        const rulesOut = (text) => ByteFilter.of([wanted]).rulesOut(new TextEncoder().encode(text));
        assert.deepEqual(wanted.filter((text) => rulesOut(before + text.toUpperCase() + after)), []);
        ruledOut += Number(rulesOut(before + after));
      },
    ),
    { seed: 24, numRuns: 1000 },
  );
  assert.ok(ruledOut > 900);
  const both = ByteFilter.of([["static int"], ["ab"], ["_hibernate"]]);
  assert.deepEqual(
    ["static int x", "x_hibernate", "static int x_hibernate"].map((text) =>
      both.rulesOut(new TextEncoder().encode(text))
    ),
    [true, true, false],
  );
  assert.equal(ByteFilter.of([["\u212aiss and tell"]]), undefined);
  assert.ok(!ByteFilter.of([["kiss and tell"]]).rulesOut(new TextEncoder().encode("\u212aiss and tell")));
});

Deno.test("the byte filter rules out no file with a character that stands for an ASCII one", () => {
  const filter = ByteFilter.of([["kiss and tell"]]);
  const rulesOut = (text) => filter.rulesOut(new TextEncoder().encode(text));
  const standIns = Array.from({ length: 0x110000 - 0x80 }, (_, i) => String.fromCodePoint(0x80 + i))
    .filter((character) => /[ -~]/iu.test(character.normalize()));
  assert.ok(standIns.includes("\u212a"));
  for (let length = 0; length < 4200; length++) {
    assert.deepEqual(standIns.filter((character) => rulesOut("x".repeat(length) + character)), []);
  }
  assert.ok(rulesOut("caf\u00e9, \u4e2d\u6587 ".repeat(500)));
  assert.ok(!rulesOut("caf\u00e9, KISS and tell"));
  assert.ok(!filter.rulesOut(Uint8Array.of(0x63, 0x61, 0x66, 0xe9)), "bytes that do not decode are reported");
});

Deno.test("all characters that a case-blind pattern takes as equal fold alike", () => {
  const cased = Array.from({ length: 0x20000 }, (_, code) => String.fromCodePoint(code))
    .filter((character) => /[\p{Changes_When_Casemapped}\p{Changes_When_Casefolded}]/u.test(character));
  const all = cased.join(""), signer = new Signer();
  for (const character of cased) {
    for (const flags of character.length === 1 ? ["giu", "gi"] : ["giu"]) {
      for (const twin of all.match(new RegExp(character, flags))) {
        assert.deepEqual(signer.sign(twin.repeat(4)), signer.sign(character.repeat(4)), twin);
      }
    }
  }
});

Deno.test("line by line, a search hides the same secrets as the redactor", async () => {
  const parts = fc.constantFrom(
    "\n",
    "\n",
    "\r\n",
    " ",
    "word",
    `ghp_${"a1".repeat(18)}`,
    "postgres://me:",
    "pass@db",
    "Server=x;",
    "Password=",
    "p4ss",
    "Authorization: Bearer ",
    "secret_access_key = ",
    "A1b2".repeat(10),
    "-----BEGIN PRIVATE KEY-----",
    "-----END PRIVATE KEY-----",
  );
  const redactor = new Redactor("key");
  const everything = compilePattern({ pattern: "^", literal: false, caseSensitive: true });
  await fc.assert(
    fc.property(fc.array(parts, { maxLength: 6 }), (chosen) => {
      const text = `${chosen.join("")}\n`;
      const lines = new Lines(text, redactor);
      const shown = lines.matches(everything, 99).map(({ start }) => lines.shown(start));
      assert.deepEqual(shown, redactor.redact(text).split(/\r?\n/).slice(0, -1));
    }),
    { seed: 6, numRuns: 10_000 },
  );
});

Deno.test("a file with a size and no blocks is cloud-only where there are such files", () => {
  const verdicts = (info) => ["linux", "darwin", "windows"].map((os) => isCloudOnly(info, os));
  assert.deepEqual(verdicts({ size: 5000, blocks: 0 }), [false, true, true]);
  assert.deepEqual(verdicts({ size: 300, blocks: 0 }), [false, true, false]);
  assert.deepEqual(verdicts({ size: 5000, blocks: 16 }), [false, false, false]);
  assert.deepEqual(verdicts({ size: 0, blocks: 0 }), [false, false, false]);
});

Deno.test("a pattern means what it does in Python", () => {
  const cases = [
    ["\\bcafé\\b", "un café noir", "café"],
    ["\\bcaf\\b", "café", undefined],
    ["é\\B.", "é été", "ét"],
    ["\\w+", "¿año 日本?", "año"],
    ["\\W+", "é, à", ", "],
    ["[\\W_]+", "é_-à", "_-"],
    ["[^\\W\\d]+", "1éa2", "éa"],
    ["[\\W^]+", "a^ b", "^ "],
    ["[\\w-.]+", " a-é.b ", "a-é.b"],
    ["\\w+ {}", "f {}", "f {}"],
    ["a{2}b{,1}", "aabb", "aab"],
    ["[]a]+", "b]a", "]a"],
    ["[^]a]+", "]abc", "bc"],
    ["a]", "a]", "a]"],
    ["[a-z&&[^aeiou]]+", "aebcdi", "bcd"],
    ["[[a-z]&&[^aeiou]]+", "aebcdi", "bcd"],
    ["[a-z && [^aeiou]]+", "aebcdi", "bcd"],
    ["[a-f&&d-z]+", "abdefg&", "def"],
    ["[^a-f&&d-z]+", "dab&e", "ab&"],
    ["[\\w&&\\D&&[^_]]+", "1_éa2", "éa"],
    ["[[:alpha:]&&\\p{Lu}]+", "aBCÉ", "BC"],
    ["[a-z--[aeiou]]+", "aebcdi", "bcd"],
    ["[\\w--\\d]+", "1ab2", "ab"],
    ["[&&||]+", "a &&| b", "&&|"],
    ["[+--a]+", "b+,-a", "+,-a"],
    ["\\[a&&b]", "[a&&b]", "[a&&b]"],
    ["[{\\]]+", "a{]", "{]"],
    ["\\\\w", "a\\w", "\\w"],
    ['\\"\\#', '"#', '"#'],
  ];
  for (const [pattern, text, match] of cases) {
    assert.equal(new RegExp(inJavaScript(pattern), "u").exec(text)?.[0], match, pattern);
  }
});
