/** Extended attributes, which on Linux include a file's ACL. Deno has no call for them, so the C library is asked. */
import { Buffer } from "node:buffer";
import { dirname } from "node:path";
import { OS } from "./host.ts";
import { cString, mayLoadLibraries } from "./native.ts";
import { openOwnAccess } from "./own_access.ts";

const LINUX = {
  list: { name: "llistxattr", parameters: ["buffer", "buffer", "usize"], result: "isize" },
  get: { name: "lgetxattr", parameters: ["buffer", "buffer", "buffer", "usize"], result: "isize" },
  set: { name: "lsetxattr", parameters: ["buffer", "buffer", "buffer", "usize", "i32"], result: "i32" },
  remove: { name: "lremovexattr", parameters: ["buffer", "buffer"], result: "i32" },
} as const;

const MACOS = {
  listxattr: { parameters: ["buffer", "buffer", "usize", "i32"], result: "isize" },
  getxattr: { parameters: ["buffer", "buffer", "buffer", "usize", "u32", "i32"], result: "isize" },
  setxattr: { parameters: ["buffer", "buffer", "buffer", "usize", "u32", "i32"], result: "i32" },
  removexattr: { parameters: ["buffer", "buffer", "i32"], result: "i32" },
} as const;
const XATTR_NOFOLLOW = 1;

const ACL = "system.posix_acl_access";
const DEFAULT_ACL = "system.posix_acl_default";
/** These are signatures of the old content, and a write in place would drop or renew them too. */
const OF_THE_CONTENT = /^security\.(capability|ima|evm)$/;
/** The system gives a new file its own, and may let no program set them. */
const OF_THE_SYSTEM = /^security\.|^com\.apple\.(provenance|macl|rootless)$/;

type Calls = Pick<Deno.DynamicLibrary<typeof LINUX>, "symbols" | "close">;

/** Undefined on Windows, and in a build that may not load libraries. */
function openCalls(): Calls | undefined {
  if (OS === "windows" || !mayLoadLibraries()) return undefined;
  if (OS === "linux") return Deno.dlopen("libc.so.6", LINUX);
  const library = Deno.dlopen("/usr/lib/libSystem.B.dylib", MACOS);
  const { listxattr, getxattr, setxattr, removexattr } = library.symbols;
  return {
    symbols: {
      list: (path, names, size) => listxattr(path, names, size, XATTR_NOFOLLOW),
      get: (path, name, value, size) => getxattr(path, name, value, size, 0, XATTR_NOFOLLOW),
      set: (path, name, value, size) => setxattr(path, name, value, size, 0, XATTR_NOFOLLOW),
      remove: (path, name) => removexattr(path, name, XATTR_NOFOLLOW),
    },
    close: () => library.close(),
  };
}

/** A name is any bytes, which only this encoding carries there and back. */
const cName = (name: string): Buffer<ArrayBuffer> => Buffer.from(`${name}\0`, "latin1");

/** Asks for the size, then for the bytes. Undefined if either fails. */
function fetched(
  call: (into: Buffer<ArrayBuffer> | null, size: bigint) => bigint,
): Buffer<ArrayBuffer> | undefined {
  const size = call(null, 0n);
  if (size < 0n) return undefined;
  const bytes = Buffer.alloc(Number(size));
  return size === 0n || call(bytes, size) === size ? bytes : undefined;
}

/** No call follows a link at the end of a path. */
export class Attributes {
  readonly #calls = openCalls();
  readonly #access = openOwnAccess();

  /** Whether a new file beside this one might not have the same. */
  areOwn(path: string): boolean {
    return this.#access?.mayDiffer(path) || this.#names(path).length > 0 ||
      this.#names(dirname(path)).includes(DEFAULT_ACL);
  }

  /** Gives `copy` the attributes of `original`, and no ACL but that one's. False if it will not take them. */
  carry(original: string, copy: string): boolean {
    if (this.#access?.differs(original, copy)) return false;
    const calls = this.#calls?.symbols;
    if (!calls) return true;
    const names = this.#names(original).filter((name) => !OF_THE_CONTENT.test(name));
    const isCopied = (name: string) => {
      const value = fetched((into, size) => calls.get(cString(original), cName(name), into, size));
      return value && calls.set(cString(copy), cName(name), value, BigInt(value.length), 0) === 0;
    };
    if (!names.every((name) => isCopied(name) || OF_THE_SYSTEM.test(name))) return false;
    return names.includes(ACL) || !this.#names(copy).includes(ACL) ||
      calls.remove(cString(copy), cName(ACL)) === 0;
  }

  close(): void {
    this.#calls?.close();
    this.#access?.close();
  }

  /** None where the file system has no such thing. */
  #names(path: string): string[] {
    const calls = this.#calls?.symbols;
    const list = calls && fetched((into, size) => calls.list(cString(path), into, size));
    return list?.toString("latin1").split("\0").slice(0, -1) ?? [];
  }
}
