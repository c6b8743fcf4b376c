import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { expandPath } from "../../src/config/expand.ts";
import { loadSettings } from "../../src/config/load.ts";
import { PathPolicy } from "../../src/policy/paths.ts";
import { Workspace } from "../support/workspace.ts";

Deno.test("loading the config", async (t) => {
  await using ws = new Workspace({ files: { "../Repos/a": "" } });
  const host = { os: Deno.build.os, home: ws.home, env: (name) => ({ WORK: ws.root })[name] };
  const load = (content, overrides = {}) => {
    ws.write(
      "../.personal-mcp/config.json",
      typeof content === "string" || content instanceof Uint8Array ? content : JSON.stringify(content),
    );
    return loadSettings(overrides, host);
  };

  await t.step("the home and variables are expanded", () => {
    for (
      const entry of ["~/project", "%USERPROFILE%\\project", "$WORK", "${WORK}/", "%WORK%", "$HOME/project"]
    ) {
      assert.deepEqual(load({ security: { paths_allow: [entry] } }).pathRules.roots, [ws.root], entry);
    }
    for (const pattern of ["**/$RECYCLE.BIN/**", "**/~$draft*"]) {
      assert.equal(expandPath(pattern, host), pattern);
    }
  });

  await t.step("a file as people save it gives the same settings", () => {
    const clean = '{\n"security": {"paths_allow": ["~/project"]},\n"log": {"level": "DEBUG"}\n}';
    const expected = load(clean).config;
    const variants = [
      `\ufeff${clean}`,
      Buffer.from(`\ufeff${clean}`, "utf16le"),
      `\n\n${clean.replaceAll("\n", "\r\n\r\n")}\n`,
      clean.replace("DEBUG", "debug").replace("paths_allow", "Paths_Allow"),
      `// mine\n${clean.replace("}\n}", "},\n}")}`,
      clean.replace("{", '{"data_dir": "x", "config_path": null, "_comment": "hello",'),
    ];
    for (const variant of variants) assert.deepEqual(load(variant).config, expected);
  });

  await t.step("a broken file gives the key, the place and the fix", () => {
    const cases = [
      ['{"security": {\n  "paths_deny": "*.key"}}', /config\.json:2:17: security\.paths_deny must be a list/],
      ['{"security": {"path_deny": []}}', /path_deny is not a key; did you mean paths_deny\?/],
      ['{"paths_readonly": []}', /paths_readonly belongs inside security/],
      ['{"security": {"paths_deny": ["a"], "paths_deny": []}}', /:1:36: paths_deny is given twice/],
      ['{"security": {"paths_allow": ["C:\\Users"]}}', /:1:\d+: a backslash must be doubled/],
      ['{"security": {"paths_allow": ["$UNSET/x"]}}', /paths_allow\[0\] uses \$UNSET, which is not set/],
      ['{"security": {"paths_allow": ["code"]}}', /relative path code; give the full path/],
      ['{"approval": {"channels": ["auto"]}}', /channels\[0\] must be one of client, dialog, terminal/],
      ['{"security": {', /closing \} is missing/],
      ['{"security": {"denied_paths": []}}', /denied_paths is not a key; use security\.paths_deny/],
      ['{"security.paths_allow": []}', /has a dot in it/],
      ['{"security": {"paths_deny": ["**\\bin\\tmp"]}}', /control character; double each backslash/],
      ['{"security": {"paths_deny": ["*.{key,p12}"]}}', /one entry for each/],
      ['{"security": {"paths_deny": ["../private"]}}', /paths_deny\[0\] has \.\. in it; give the full path/],
      ['{"security": {"paths_skip": ["~/*/../old"]}}', /paths_skip\[0\] has \.\. in it/],
      ['{"security": {"paths_deny_exceptions": ["a\\\\.."]}}', /paths_deny_exceptions\[0\] has \.\. in it/],
      ['{"security": {"paths_readonly": ["~/*/vendor"]}}', /is a pattern/],
      ["[]", /the config must be an object/],
      ["", /empty/],
    ];
    for (const [text, message] of cases) assert.throws(() => load(text), message);
    assert.throws(() => load("{}", { config: ws.path("none.json") }), /does not exist/);
    assert.throws(() => load("{}", { folders: [""] }), /is empty/);
    assert.throws(() => load("{}", { tools: ["file"] }), /no group "file"/);
  });

  await t.step("without roots in the config: the folders given, else the usual ones, never the home", () => {
    assert.deepEqual(load({}, { folders: [ws.root] }).pathRules.roots, [ws.root]);
    assert.deepEqual(load({}).pathRules.roots, [ws.path("../Repos")]);
    assert.deepEqual(load({ security: { paths_allow: [] } }).pathRules.roots, []);
  });

  await t.step("credentials and our own state stay closed when the whole home is allowed", () => {
    const policy = new PathPolicy(load({ security: { paths_allow: ["~"], paths_deny: [] } }).pathRules);
    const isOpen = (name) => policy.refusal(ws.path("..", name), "read", false) === undefined;
    const closed = [
      ".ssh/config",
      ".config/gh/hosts.yml",
      ".bash_history",
      ".claude.json",
      ".personal-mcp/data/store.db",
    ];
    assert.deepEqual([...closed, "notes.txt"].filter(isOpen), ["notes.txt"]);
  });

  const policyOf = (security) =>
    new PathPolicy(load({ security: { paths_allow: ["~"], ...security } }).pathRules);
  const openAmong = (names, security) => {
    const policy = policyOf(security);
    return names.filter((name) => policy.refusal(ws.path(name), "read", false) === undefined);
  };

  await t.step("brackets close both the name as written and the class, but open only the class", () => {
    const paths_deny = ["~/project/[id]", "Taxes [2025]", "[a]/*.txt", "v1..2"];
    const closed = ["[id]/page", "i/page", "old/Taxes [2025]/return", "Taxes 2", "[a]/b.txt", "v1..2"];
    const open = ["id/page", "Taxes 2025", "[a]/b.md"];
    assert.deepEqual(openAmong([...closed, ...open], { paths_deny }), open);
    assert.deepEqual(
      openAmong(["[a].txt", "a.txt"], {
        paths_deny: ["*.txt"],
        paths_deny_exceptions: ["[a].txt"],
        paths_deny_exception_extensions: [".txt"],
      }),
      ["a.txt"],
    );
    const skipping = policyOf({ paths_skip: ["[id]"] });
    assert.deepEqual(["[id]", "i", "id"].filter((name) => skipping.skips(name, true)), ["[id]", "i"]);
  });

  await t.step({
    name: "a denied link closes its target when either has brackets in its name",
    ignore: Deno.build.os === "windows",
    fn() {
      const files = ["plain/a", "Taxes [2025]/a"];
      for (const file of files) ws.write(file, "");
      Deno.symlinkSync(ws.path("plain"), ws.path("[link]"));
      Deno.symlinkSync(ws.path("Taxes [2025]"), ws.path("taxes"));
      assert.deepEqual(openAmong(files, { paths_deny: [] }), files);
      assert.deepEqual(openAmong(files, { paths_deny: ["~/project/[link]", "~/project/taxes/*"] }), []);
    },
  });

  await t.step("the demo config loads without a warning about its keys", () => {
    const { warnings } = load(Deno.readFileSync(new URL("../../config.demo.json", import.meta.url)));
    assert.deepEqual(warnings.filter((warning) => !warning.includes("does not exist")), []);
  });

  await t.step("a server with a broken config does not start", async () => {
    ws.write("../.personal-mcp/config.json", "{");
    const { code, stdout, stderr } = await ws.cli([]);
    assert.deepEqual([code, stdout, /config\.json:1:2: /.test(stderr)], [1, "", true]);
  });
});
