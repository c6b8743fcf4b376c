/** The index between runs, through real servers. */
import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import fs from "node:fs";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { crc32 } from "node:zlib";
import { OS } from "../../src/platform/host.ts";
import { hidesMappedWrites } from "../../src/platform/mapped_files.ts";
import { Kind, Records, UNIT } from "../../src/search/index/records.ts";
import { Probe } from "../../src/search/index/signature.ts";
import { CONFINER, eventually, findProgram } from "../support/programs.ts";
import { KEY_LINES, PRIVATE_KEY, TOKEN } from "../support/secrets.ts";
import { Workspace } from "../support/workspace.ts";
import { applyEdit, overwrite, questionsAfter, SETTLED_MS, writeHistories } from "./edits.ts";

const folderOf = (ws) => join(ws.state, "data", "index");
const storedFiles = (ws) => fs.globSync(join(folderOf(ws), "*-*.index"));
const edition = (ws) => storedFiles(ws).map((file) => `${file} ${fs.statSync(file).ino}`).join();

/** Each stored record, with a test of whether its signature may hold a text. */
function recordsIn(file) {
  const bytes = fs.readFileSync(file), found = [];
  for (let start = 0; start < bytes.length;) {
    const end = start + 8 + bytes.readUInt32LE(start);
    const block = new Records(new Uint8Array(bytes.subarray(start + 8, end)).buffer);
    for (let at = 0; at * UNIT < block.bytes.length; at += block.units(at)) {
      const signature = [block.bytes, block.payloadStart(at), block.payloadLength(at)];
      const holds = (text) => block.kind(at) === Kind.Signed && new Probe([[text]]).mayMatch(...signature);
      const signedAt = block.kind(at) === Kind.Signed ? start + 8 + signature[1] : undefined;
      found.push({ inode: block.stamp(at).inode, length: signature[2], signedAt, holds });
    }
    start = end;
  }
  return found;
}

/** The file with signatures of zeros, by which no search would read any file. */
function blanked(file) {
  const bytes = fs.readFileSync(file);
  for (const { signedAt, length } of recordsIn(file)) {
    if (signedAt) bytes.fill(0, signedAt, signedAt + length);
  }
  return bytes;
}

/** A search that stops early has its tree indexed, however small that is. */
const askForIndex = (agent, path, more = {}) =>
  agent.ok("fs_search", { path, pattern: ".", max_results: 1, ...more });

/** Starts a server and waits until it has written the index. */
async function indexing(ws, options?, path = ws.root) {
  const [agent, before] = [await ws.connect(options), edition(ws)];
  await askForIndex(agent, path);
  await eventually(() => storedFiles(ws).length > 0 && edition(ws) !== before);
  // A slow build is stored several times, and holds its lock until the last.
  for (const path of fs.globSync(join(folderOf(ws), "*.lock"))) {
    using lock = Deno.openSync(path, { write: true });
    await eventually(() => lock.tryLockSync(true));
  }
  return agent;
}

/** Waits until a new server has read the stored index, which marks that as used. */
async function loading(ws, agent, file = storedFiles(ws)[0]) {
  const earlier = new Date(Date.now() - 60_000);
  fs.utimesSync(file, earlier, earlier);
  await agent.ok("fs_search", { path: ws.root, pattern: "nothing at all" });
  await eventually(() => fs.statSync(file).mtime > new Date(earlier.getTime() + 1000));
  return agent;
}

function otherConfig(ws, name, config) {
  const security = { paths_allow: [ws.root], rate_limit_commands_per_minute: 0, ...config.security };
  return { args: ["--config", ws.write(`../${name}.json`, JSON.stringify({ ...config, security }))] };
}

const PROJECT = {
  "a.txt": "an ordinary sentence\n",
  "b.txt": "another line of prose\n",
  "plans/merger-with-acme.txt": "confidential particulars\n",
  "site/index.html": "",
  "site/.env": "",
  [`downloads/${TOKEN}.json`]: "",
  "site/.ssh/id_rsa": "",
  ".env": "WORD=quixotic-zephyr\n",
  "token.js": `const visibleName = "${TOKEN}";\n`,
  "key.txt": PRIVATE_KEY,
};

/** A worker that has seen only times as coarse as FAT's stores nothing, and a new file may have such by chance. */
function withFineTimes(ws) {
  const time = new Date(1_700_000_000_123);
  for (const name of Object.keys(PROJECT)) fs.utimesSync(ws.path(name), time, time);
  return ws;
}

async function acrossRestarts(ws, histories) {
  const plain = await ws.connect(otherConfig(ws, "plain", { search: { index_max_mb: 0 } }));
  await (await indexing(ws)).close();
  const [file] = storedFiles(ws);
  let applied = 0;
  for (const [round, watch_files] of [true, false].entries()) {
    const edits = histories.map((steps) => steps.slice(round * 2, round * 2 + 2));
    edits.forEach((steps, tree) =>
      steps.forEach((step, i) => applied += Number(applyEdit(ws, `${tree}`, step, `${tree}-${round}-${i}`)))
    );
    ws.configure({ search: { watch_files } });
    const agent = await loading(ws, await ws.connect(), file);
    for (const [tree, steps] of edits.entries()) {
      for (const question of steps.flatMap((step) => questionsAfter(step, ws.path(`${tree}`)).slice(0, 2))) {
        assert.equal(await agent.ok(...question), await plain.ok(...question), JSON.stringify(steps));
      }
    }
    await agent.close();
  }
  assert.ok(applied > 50);
}

async function nothingHidden(ws) {
  const agent = await indexing(ws);
  const [file] = storedFiles(ws), records = recordsIn(file);
  const recordOf = (name, all = records) => all.find(({ inode }) => inode === fs.statSync(ws.path(name)).ino);
  const isHeld = (text) => records.some(({ holds }) => holds(text));
  assert.deepEqual(["ordinary sentence", "confidential"].map(isHeld), [true, true]);
  assert.deepEqual([TOKEN, KEY_LINES[3], "quixotic-zephyr"].filter(isHeld), []);
  if (OS !== "windows") {
    assert.deepEqual([recordOf("token.js").length, recordOf("key.txt").length], [0, 0]);
    assert.deepEqual([recordOf(".env"), recordOf("linked.txt")], [undefined, undefined]);
    assert.deepEqual([file, folderOf(ws)].map((path) => fs.statSync(path).mode & 0o777), [0o600, 0o700]);
  }
  const bytes = Buffer.concat([Buffer.from(file.slice(folderOf(ws).length)), fs.readFileSync(file)]);
  assert.deepEqual([".env", "id_rsa", TOKEN, "merger"].filter((name) => bytes.includes(name)), ["merger"]);
  assert.match(
    await agent.ok("fs_search", { path: ws.root, pattern: "visibleName" }),
    /^token\.js:1.*REDACTED/,
  );
  await agent.close();

  // Its allowed folder holds the index.
  const denying = { security: { paths_allow: [ws.home], paths_deny: ["**/plans/**", "**/.env"] } };
  ws.configure(denying);
  const narrower = await indexing(ws, { approve: "once" });
  await eventually(() => !fs.existsSync(file));
  const [rewritten] = storedFiles(ws), before = fs.readFileSync(rewritten);
  assert.ok(!recordsIn(rewritten).some(({ holds }) => holds("confidential particulars")));
  assert.ok(!before.includes("merger"));
  assert.doesNotMatch(await narrower.ok("fs_search", { path: ws.root, pattern: "confidential" }), /merger/);
  await narrower.fails("fs_read", { path: rewritten }, /own state/);
  await narrower.fails("fs_write", { path: rewritten, content: "" }, /own state/);
  if (findProgram(CONFINER)) {
    const command =
      `sh -c 'ls ~/.personal-mc?/data/index; for f in ~/.personal-mc?/data/index/*; do : > $f; done'`;
    const { text } = await narrower.call("sh_exec", { command, cwd: ws.root });
    assert.doesNotMatch(text, /\w{16}\.index/);
  }
  assert.deepEqual(fs.readFileSync(rewritten), before);
}

async function damage(ws) {
  await (await indexing(ws)).close();
  const [file] = storedFiles(ws), whole = fs.readFileSync(file);
  for (const damaged of [blanked(file), whole.subarray(0, 100), Buffer.alloc(3 << 20, 0xfe)]) {
    fs.writeFileSync(file, damaged);
    const before = edition(ws);
    const agent = await loading(ws, await ws.connect());
    assert.match(await agent.ok("fs_search", { path: ws.root, pattern: "ordinary" }), /^a\.txt:1/);
    await askForIndex(agent, ws.root);
    await eventually(() => edition(ws) !== before);
    assert.equal(fs.statSync(file).size, whole.length);
    await agent.close();
  }
  fs.rmSync(folderOf(ws), { recursive: true });
  fs.writeFileSync(folderOf(ws), "nothing can be stored below a file");
  const agent = await ws.connect();
  await askForIndex(agent, ws.root);
  assert.match(await agent.ok("fs_search", { path: ws.root, pattern: "ordinary" }), /^a\.txt:1/);
}

async function onlyChanged(ws) {
  await (await indexing(ws)).close();
  const [file] = storedFiles(ws), forged = blanked(file);
  forged.writeUInt32LE(crc32(forged.subarray(8), crc32(basename(file).slice(0, 16))), 4);
  fs.writeFileSync(file, forged);
  overwrite(ws.path("b.txt"), "an ordinary change");
  const before = edition(ws), agent = await loading(ws, await ws.connect());
  assert.match(await agent.ok("fs_search", { path: ws.root, pattern: "ordinary" }), /^b\.txt:1/);
  await askForIndex(agent, ws.root);
  await eventually(() => edition(ws) !== before);
  const { ino } = fs.statSync(ws.path("a.txt"));
  assert.ok(!recordsIn(file).find(({ inode }) => inode === ino).holds("ordinary"));
}

async function sharing(ws) {
  const first = await indexing(ws), written = edition(ws);
  const inner = otherConfig(ws, "inner", { security: { paths_allow: [ws.path("plans")] } });
  const [second, confined] = [await loading(ws, await ws.connect()), await ws.connect(inner)];
  await askForIndex(second, ws.root);
  assert.equal(
    await confined.ok("fs_search", { path: ws.path("plans"), pattern: "ordinary" }),
    "No matches found",
  );
  assert.equal(edition(ws), written);
  overwrite(ws.path("a.txt"), "changed");
  for (const agent of [first, second]) {
    assert.match(await agent.ok("fs_search", { path: ws.root, pattern: "changed" }), /^a\.txt:1/);
  }
}

const emptyFiles = (count, name) =>
  Object.fromEntries(Array.from({ length: count }, (_, i) => [name(i), ""]));

const LARGE_TREE = {
  ...PROJECT,
  // More names than a stored block holds, and more files than an index of 1 MB does.
  ...emptyFiles(4400, (i) => `long/${String(i).padEnd(240, "n")}`),
  ...emptyFiles(3100, (i) => `many/${i}`),
  ...emptyFiles(20, (i) => `plans/${i}`),
  "plans/more.txt": "a second result",
};

async function largeTree(ws) {
  const holds = (file) => recordsIn(file).some(({ holds }) => holds("confidential particulars"));
  const whole = await indexing(ws);
  await eventually(() => storedFiles(ws).some(holds));
  await whole.close();
  fs.rmSync(folderOf(ws), { recursive: true });

  ws.configure({ search: { index_max_mb: 1 } });
  const agent = await ws.connect();
  await askForIndex(agent, ws.root, { exclude_patterns: ["long"] });
  const isPart = (file) => file.endsWith(".part.index");
  await eventually(() => storedFiles(ws).length === 1 && storedFiles(ws).every(isPart));
  await askForIndex(agent, ws.path("plans"));
  await eventually(() => storedFiles(ws).some((file) => !isPart(file) && holds(file)));
}

async function budget(ws) {
  const plant = (name, bytes, daysOld) => {
    const time = new Date(Date.now() - daysOld * 86_400_000);
    fs.utimesSync(ws.write(`../.personal-mcp/data/index/${name}`, new Uint8Array(bytes)), time, time);
  };
  plant("recent.index", 600_000, 1);
  plant("older.index", 600_000, 2);
  // The person may have linked the folder to one that has other uses.
  plant("notes.txt", 1, 90);
  plant("left.draft", 1, 1);
  ws.configure({ search: { index_disk_mb: 1 } });
  await (await indexing(ws)).close();
  const others = fs.readdirSync(folderOf(ws)).filter((name) => !/-.*\.index$|\.lock$/.test(name));
  assert.deepEqual(others.sort(), ["notes.txt", "recent.index"]);

  ws.configure({ security: { secret_scanning_enabled: false } });
  await askForIndex(await ws.connect(), ws.root);
  await eventually(() => storedFiles(ws).length === 0);
}

Deno.test({
  name: "the stored index",
  ignore: hidesMappedWrites(tmpdir(), OS),
  async fn(t) {
    await using trees = new Workspace({ files: { ".git/HEAD": "" } });
    const histories = await writeHistories(trees, { steps: 4, seed: 24, count: 20 });
    await using stack = new AsyncDisposableStack();
    const [hiding, damaged, changed, shared, small] = [1, 2, 3, 4, 5].map(() =>
      stack.use(withFineTimes(new Workspace({ files: PROJECT })))
    );
    await using large = new Workspace({ files: LARGE_TREE });
    fs.linkSync(hiding.path(".env"), hiding.path("linked.txt"));
    await sleep(SETTLED_MS);

    const steps = {
      "answers as the disk does after any edits between runs": () => acrossRestarts(trees, histories),
      "holds nothing of secrets or hidden files, and is closed to the agent": () => nothingHidden(hiding),
      "is replaced when damaged, and done without when it cannot be written": () => damage(damaged),
      "is used after a restart, and unchanged files are not read again": () => onlyChanged(changed),
      "is shared by servers, which each see only their own folders": () => sharing(shared),
      "is kept for a tree with a huge folder, and for a part of a tree that does not fit": () =>
        largeTree(large),
      "keeps to its budget, and is not kept with redaction off": () => budget(small),
    };
    const together = { sanitizeOps: false, sanitizeResources: false, sanitizeExit: false };
    await Promise.all(Object.entries(steps).map(([name, fn]) => t.step({ name, fn, ...together })));
  },
});
