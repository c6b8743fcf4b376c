import assert from "node:assert/strict";
import { dirname } from "node:path";
import * as fc from "fast-check";
import { loadSeatbelt } from "../../src/commands/confinement/seatbelt.ts";
import { posixTest } from "../support/programs.ts";
import { Workspace } from "../support/workspace.ts";
import { decider } from "./seatbelt_rules.ts";

const HOME = "/Users/ann";
const PROJECT = `${HOME}/it's "a") (allow default`;
const TMPDIR = `${HOME}/.cache/it's tmp`;
const USUAL = [["/usr", "read"], [HOME, "empty"], [TMPDIR, "write"], [PROJECT, "write"], [
  `${PROJECT}/api/config/.env`,
  "hidden-file",
]];

async function confined(paths, network = false) {
  const launch = { program: "/bin/sh", args: [], env: { TMPDIR }, cwd: "/" };
  const { args, env } = (await loadSeatbelt())(launch, { paths: new Map(paths), network });
  const may = decider(args);
  return {
    env,
    may,
    profile: args[1],
    reads: (path) => may("file-read-data", { path }),
    writes: (path) => may("file-write-data", { path }) && may("file-write-create", { path }),
  };
}

Deno.test("the model of Seatbelt lets a single operation beat a later wildcard", () => {
  const profile = '(deny default) (deny file-read-data (subpath "/a")) (allow file-read* (subpath "/a/b"))';
  const may = decider(["-p", profile, "--"]);
  assert.deepEqual([may("file-read-data", { path: "/a/b" }), may("file-read-xattr", { path: "/a/b" })], [
    false,
    true,
  ]);
});

posixTest("a Seatbelt profile", async (t) => {
  const { may, reads, writes, env, profile } = await confined(USUAL);

  await t.step("opens the project, and no more of the home", () => {
    const secret = `${PROJECT}/api/config/.env`;
    assert.ok(reads(`${PROJECT}/a.txt`) && writes(`${PROJECT}/a.txt`) && !profile.includes("allow default"));
    for (
      const path of [secret, HOME, `${HOME}/.ssh/id_rsa`, "/Volumes/x/a", "/private/tmp/a", "/dev/ttys001"]
    ) {
      assert.ok(!reads(path) && !may("file-write-data", { path }), path);
    }
    assert.ok(may("file-read-metadata", { path: secret }));
    assert.ok(may("file-read-metadata", { path: HOME, "vnode-type": "DIRECTORY" }));
    assert.ok(!may("file-read-metadata", { path: `${HOME}/.ssh/id_rsa` }));
  });

  await t.step("lets no rename bring a hidden file out from under its rule", () => {
    const movable = ["", "/api", "/api/config", "/api/config/.env", "/api/other", "/src"]
      .filter((name) => may("file-write-unlink", { path: PROJECT + name }));
    assert.deepEqual(movable, ["/api/other", "/src"]);
  });

  await t.step("has room for Apple's temporary files and tools", () => {
    const folder = "/private/var/folders/ab/cd/T";
    assert.ok(writes(`${folder}/${env.DIRHELPER_USER_DIR_SUFFIX}/tmp.x`) && !reads(`${folder}/tmp.x`));
    assert.ok(
      writes(`${env.TMPPREFIX}123`) && writes("/private/var/tmp/sh-thd-1") && !writes("/private/var/tmp/a"),
    );
    assert.ok(reads("/Applications/Xcode_16.4.app/Contents/Developer/usr/bin/git"));
    assert.ok(reads("/Library/Preferences/com.apple.dt.Xcode.plist") && !reads("/Applications/Mail.app/a"));
  });

  await t.step("keeps other processes, the keychain and the desktop out of reach", async () => {
    for (const { may } of [await confined(USUAL), await confined(USUAL, true)]) {
      assert.ok(may("sysctl-read", { "sysctl-name": "hw.ncpu" }) && may("process-exec"));
      assert.ok(!may("sysctl-read", { "sysctl-name": "kern.procargs2" }));
      assert.ok(!may("process-info-pidinfo") && may("process-info-pidinfo", { target: "same-sandbox" }));
      for (const name of ["SecurityServer", "securityd.xpc", "windowserver.active", "pasteboard.1"]) {
        assert.ok(!may("mach-lookup", { "global-name": `com.apple.${name}` }), name);
      }
      assert.ok(!may("appleevent-send") && !may("lsopen"));
      assert.ok(may("network-bind", { path: `${TMPDIR}/tsx-501/1.pipe` }));
      assert.ok(may("network-outbound", { path: `${TMPDIR}/tsx-501/1.pipe` }));
      assert.ok(!may("network-outbound", { path: `${HOME}/.docker/run/docker.sock` }));
    }
  });

  await t.step("has the network only when it is given", async () => {
    const online = await confined(USUAL, true);
    for (
      const subject of [{ host: "localhost" }, { host: "other" }, { path: "/private/var/run/mDNSResponder" }]
    ) {
      assert.deepEqual([may("network-outbound", subject), online.may("network-outbound", subject)], [
        false,
        true,
      ]);
    }
  });

  await t.step("follows links", async () => {
    await using ws = new Workspace({ files: { "../dotfiles/git": "", "../dotfiles/other": "" } });
    Deno.symlinkSync("dotfiles/git", ws.path("../.gitconfig"));
    const { reads } = await confined([[ws.home, "empty"], [ws.path("../.gitconfig"), "read"]]);
    assert.deepEqual([reads(ws.path("../dotfiles/git")), reads(ws.path("../dotfiles/other"))], [true, false]);
  });

  await t.step("follows no link that a command could have made", async () => {
    await using ws = new Workspace({ files: { "../key": "" } });
    Deno.symlinkSync("../key", ws.path("frozen"));
    const { reads, may } = await confined([[ws.root, "write"], [ws.path("frozen"), "read"]]);
    assert.ok(!reads(ws.path("../key")) && !may("file-write-unlink", { path: ws.path("frozen") }));
  });

  await t.step("gives every path the access of the innermost entry above it", async () => {
    const path = fc.array(fc.constantFrom("a", "ab", "b"), { minLength: 1, maxLength: 4 })
      .map((names) => `${HOME}/${names.join("/")}`);
    const access = fc.constantFrom("read", "write", "empty", "hidden-file", "hidden-folder");
    const property = fc.asyncProperty(fc.dictionary(path, access), fc.array(path), async (view, tried) => {
      const { reads, writes } = await confined(Object.entries(view));
      const accessTo = (path) => path === "/" ? undefined : view[path] ?? accessTo(dirname(path));
      for (const path of tried) {
        assert.equal(reads(path), ["read", "write"].includes(accessTo(path)), path);
        assert.equal(writes(path), accessTo(path) === "write", path);
      }
    });
    await fc.assert(property, { seed: 1, numRuns: 40 });
  });
});
