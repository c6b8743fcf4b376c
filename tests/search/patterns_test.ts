import assert from "node:assert/strict";
import * as fc from "fast-check";
import { Listing } from "../../src/files/walk/listing.ts";
import { exclusions } from "../../src/files/walk/name_pattern.ts";
import { Walk } from "../../src/files/walk/walker.ts";
import { fnmatch } from "../../src/policy/fnmatch.ts";
import { PathPatterns } from "../../src/policy/path_patterns.ts";
import { PathPolicy } from "../../src/policy/paths.ts";
import { git, posixTest, testWith } from "../support/programs.ts";
import { Workspace } from "../support/workspace.ts";
import { contextFor, RULES } from "./support.ts";

const SEED = { seed: 6, numRuns: 2000 };
const textOf = (parts, maxLength, minLength = 0) =>
  fc.array(fc.constantFrom(...parts), { minLength, maxLength }).map((chosen) => chosen.join(""));

const CLASSES = { "[ab]": /[ab]/, "[!a]": /[^a]/, "[a-b.]": /[ab.]/, "[]a]": /[\]a]/, "[b-a]": /(?!)/ };
const tokens = fc.array(
  fc.constantFrom("a", "b", "/", ".", "$", "😀", "*", "*", "?", ...Object.keys(CLASSES)),
  { maxLength: 6 },
);
const texts = textOf(["a", "a", "b", "/", ".", "]", "$", "😀", "\n"], 6);

/** The definition of fnmatch, too slow to use. */
function matches([token, ...rest], text) {
  if (token === undefined) return text.length === 0;
  if (token === "*") {
    return matches(rest, text) || (text.length > 0 && matches([token, ...rest], text.slice(1)));
  }
  const fits = token === "?" || (CLASSES[token]?.test(text[0]) ?? token === text[0]);
  return text.length > 0 && fits && matches(rest, text.slice(1));
}

Deno.test("fnmatch agrees with its definition", async () => {
  await fc.assert(
    fc.property(
      tokens,
      texts,
      (pattern, text) => fnmatch(pattern.join("")).test(text) === matches(pattern, [...text]),
    ),
    { ...SEED, numRuns: 20_000 },
  );
  assert.ok(!fnmatch(`${"*a".repeat(40)}*b`).test("a".repeat(5000)));
});

Deno.test("a path pattern covers what it matches at any depth, and all that lies under it", async () => {
  const relative = tokens.filter((pattern) => /^[^/.]/.test(pattern.join("")) && pattern.at(-1) !== "/");
  await fc.assert(
    fc.property(relative, texts, (pattern, text) => {
      const path = [..."/" + text];
      const whole = pattern[0] === "*" ? pattern : ["*", "/", ...pattern];
      const expected = matches(whole, path) || matches([...whole, "/", "*"], path);
      return new PathPatterns(["/nowhere", pattern.join("")], false).covers(path.join("")) === expected;
    }),
    { ...SEED, numRuns: 10_000 },
  );
});

posixTest("the walker's shortcuts hide exactly what the policy hides", async () => {
  const NAMES = [
    "a",
    "A",
    "ab",
    "b.x",
    ".env",
    ".env.example",
    ".ssh",
    "bin",
    "state",
    "é",
    "e\u0301",
    "\u212a",
  ];
  const pattern = textOf(
    ["a", "b", "k", "é", ".x", "bin", ".env", "/", "/", "*", "**/", "/**", "?", "[ab]", "/r/", "\\"],
    4,
    1,
  );
  const list = fc.array(pattern, { maxLength: 3 });
  const paths = fc.array(fc.array(fc.constantFrom(...NAMES), { minLength: 1, maxLength: 4 }), {
    maxLength: 12,
  });
  const rules = fc.record({ deny: list, skip: list, denyExceptions: list, caseBlind: fc.boolean() });
  await fc.assert(
    fc.property(rules, list, paths, fc.boolean(), (chosen, exclude, tree, bulk) => {
      const policy = new PathPolicy({
        ...RULES,
        ...chosen,
        roots: ["/r"],
        state: ["/r/a/state"],
        denyExceptionExtensions: [".x"],
      });
      const all = tree.map((names) => `/r/${names.join("/")}`);
      const itemsOf = (folder) =>
        [
          ...new Set(
            all.filter((path) => path.startsWith(`${folder}/`)).map((path) =>
              path.slice(folder.length + 1).split("/")[0]
            ),
          ),
        ]
          .sort().map((name) => ({
            name,
            kind: all.some((path) => path.startsWith(`${folder}/${name}/`)) ? "folder" : "file",
          }));
      const excluded = new PathPatterns(
        exclude.map((pattern) => pattern.replace(/^\/r\//, "/")).flatMap(exclusions),
        chosen.caseBlind,
      );
      const slowly = (folder) =>
        itemsOf(folder).flatMap(({ name, kind }) => {
          const path = `${folder}/${name}`, isFolder = kind === "folder";
          const denial = policy.denial(path, isFolder);
          const hidden = (denial && !(bulk && denial.kind === "bulk")) ||
            policy.skips(path.slice(3), isFolder) ||
            excluded.covers(path.slice(2).normalize() + (isFolder ? "/" : ""));
          return hidden ? [] : [path, ...slowly(path)];
        });
      const walk = new Walk("/r", contextFor(policy), {
        skip: true,
        bulk,
        exclude,
        list: ({ path }) => new Listing(itemsOf(path)),
      });
      assert.deepEqual([...walk].map(({ path }) => path), slowly("/r"));
    }),
    { ...SEED, numRuns: 1500 },
  );
});

testWith(["git"], "the walker ignores what git ignores", async () => {
  const files = ["a/a/a", "a/a/b.o", "a/b/c", "a/c.o", "b/a", "b/b/a/c", "c", "c.o", "x y", "#c"];
  await using ws = new Workspace({ files: Object.fromEntries(files.map((file) => [file, ""])) });
  git(ws.root, "init");
  const rule = fc.tuple(
    fc.constantFrom("", "", "!"),
    fc.constantFrom("", "", "/", "**/", "a/", "*/"),
    fc.constantFrom("a", "b", "c", "*", "*.o", "?", "[ab]", "c.*", "x\\ y", "\\#c", "#c"),
    fc.constantFrom("", "", "/", "/**", "/a", " "),
  ).map((parts) => parts.join(""));
  const rules = fc.array(rule, { maxLength: 3 }).map((lines) => lines.join("\n"));
  const context = contextFor(new PathPolicy({ ...RULES, roots: [ws.root], deny: ["**/.git/**"] }));
  await fc.assert(
    fc.property(rules, rules, rules, (top, inner, exclude) => {
      ws.write(".gitignore", top);
      ws.write("a/.gitignore", inner);
      ws.write(".git/info/exclude", exclude);
      const kept = git(
        ws.root,
        "-c",
        "core.excludesFile=",
        "ls-files",
        "-z",
        "--others",
        "--exclude-standard",
      );
      const walked = [...new Walk(ws.root, context, { gitIgnore: true })].filter(({ kind }) =>
        kind === "file"
      );
      assert.deepEqual(
        walked.map(({ relative }) => relative).sort(),
        kept.split("\0").filter(Boolean).sort(),
      );
    }),
    { ...SEED, numRuns: 400 },
  );
});

posixTest("a folder that cannot be read is named, and the walk goes on", () => {
  const list = ({ path: folder }) => {
    if (folder === "/r/a") throw Object.assign(new Error("denied"), { code: "EACCES" });
    return new Listing(folder === "/r" ? ["a", "b"].map((name) => ({ name, kind: "folder" })) : []);
  };
  const walk = new Walk("/r", contextFor(new PathPolicy({ ...RULES, roots: ["/r"] })), { list });
  assert.deepEqual([...walk].map(({ name }) => name), ["a", "b"]);
  assert.deepEqual(walk.notes(), ["skipped 1 entry that could not be read: a"]);
});

Deno.test("a bulk folder can be changed as a whole, but not read or entered", () => {
  const deny = ["**/node_modules/**", "**/.git/**", "**/private/**"];
  const policy = new PathPolicy({ ...RULES, os: "linux", roots: ["/r"], deny });
  const allowed = (path, access) => policy.refusal(path, access, true) === undefined;
  assert.ok(allowed("/r/node_modules", "delete") && allowed("/r/node_modules", "write"));
  assert.ok(!allowed("/r/node_modules", "read"));
  for (
    const path of [
      "/r/node_modules/a",
      "/r/node_modules/a/node_modules",
      "/r/.git",
      "/r/private",
      "/node_modules",
    ]
  ) {
    assert.ok(!allowed(path, "delete"), path);
  }
});
