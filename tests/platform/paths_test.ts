import assert from "node:assert/strict";
import * as fc from "fast-check";
import { absolutePath, isWithin } from "../../src/platform/paths.ts";

const windows = { os: "windows", home: "C:\\Users\\a" };
const mac = { os: "darwin", home: "/Users/a" };

Deno.test("Windows: each spelling of a path comes to one form", () => {
  const forms = {
    "C:/p//a/../b/": "C:\\p\\b",
    "~\\p": "C:\\Users\\a\\p",
    "file:///c%3A/a%20b": "c:\\a b",
    "file://nas/s/d": "\\\\nas\\s\\d",
    "\\\\?\\C:\\p": "C:\\p",
    "//?/C:/p": "C:\\p",
    "\\\\?\\UNC\\nas\\s\\d": "\\\\nas\\s\\d",
    "\\\\nas\\s\\..\\other": "\\\\nas\\s\\other",
    "sub\\console.txt": "D:\\base\\sub\\console.txt",
  };
  for (const [typed, form] of Object.entries(forms)) {
    assert.equal(absolutePath(typed, windows, "D:\\base"), form);
  }
});

Deno.test("Windows: a spelling that means some other file is refused", () => {
  const refused = [
    [/not an absolute path/, "C:p", "C:", "\\p", "/p", "\\\\nas", "\\\\\\p"],
    [/device path/, "\\\\.\\C:\\p", "\\\\.\\pipe\\x", "\\\\?\\GLOBALROOT\\Device\\x", "\\\\?\\Volume{1}\\p"],
    [
      /alternate data stream/,
      "C:\\p\\.env:x",
      "C:\\p\\.env::$DATA",
      "C:\\p\\.git::$INDEX_ALLOCATION\\config",
    ],
    [
      /dot or space/,
      "C:\\p\\.env.",
      "C:\\p\\.env ",
      "C:\\p\\.git.\\config",
      "\\\\?\\C:\\p\\a.",
      "C:\\p\\.. \\x",
    ],
    [
      /device name/,
      "C:\\p\\NUL",
      "C:\\p\\con.txt",
      "C:\\p\\aux .c",
      "C:\\p\\COM¹",
      "C:\\p\\lpt1\\a",
      "CONOUT$",
    ],
    [/no name on Windows/, "C:\\p\\.e<", "C:\\p\\*.pem", 'C:\\p\\a"pem'],
  ];
  for (const [message, ...paths] of refused) {
    for (const path of paths) assert.throws(() => absolutePath(path, windows, "D:\\base"), message, path);
  }
});

Deno.test("macOS: those spellings are plain names, and a Windows path is no relative one", () => {
  assert.equal(absolutePath("~/a:b/nul./c\\d*", mac), "/Users/a/a:b/nul./c\\d*");
  assert.throws(() => absolutePath("C:\\p", mac, "/base"), /not an absolute path/);
});

Deno.test("containment goes by whole names, and by each system's idea of case", () => {
  const cases = [
    ["g:\\P\\x", "G:\\p", "windows", true],
    ["C:\\ÄRGER\\x", "C:\\ärger", "windows", true],
    ["C:\\x", "C:\\", "windows", true],
    ["\\\\NAS\\s\\d", "\\\\nas\\s\\", "windows", true],
    ["\\\\nas\\s2\\d", "\\\\nas\\s\\", "windows", false],
    ["C:\\p2", "C:\\p", "windows", false],
    ["C:\\wor\u212a\\x", "C:\\work", "windows", false],
    ["C:\\\u017frc\\x", "C:\\src", "windows", false],
    ["/P/x", "/p", "linux", false],
    ["/p\\x", "/p", "darwin", false],
  ];
  for (const [path, folder, os, within] of cases) assert.equal(isWithin(path, folder, os), within, path);
});

Deno.test("Windows: whatever is accepted is a fixed point, free of dots, streams and slashes", async () => {
  const part = fc.constantFrom("\\", "/", ".", "..", " ", ":", "?", "a", "C:", "UNC", "~", "\\\\?\\", "\\\\");
  await fc.assert(
    fc.property(fc.array(part, { maxLength: 9 }), (parts) => {
      let path;
      try {
        path = absolutePath(parts.join(""), windows, "D:\\base");
      } catch (error) {
        return assert.equal(error.kind, "input");
      }
      assert.equal(absolutePath(path, windows), path);
      assert.doesNotMatch(path.slice(2), /[. ](\\|$)|[:/?]/);
    }),
    { seed: 3, numRuns: 20_000 },
  );
});
