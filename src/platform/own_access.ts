/**
 * What a file has on macOS and Windows that a new file renamed over it would lack. Such a file is written in
 * place. ReplaceFileW would keep the same, but can fail with the old file gone (ERROR_UNABLE_TO_MOVE_REPLACEMENT).
 */
import { Buffer } from "node:buffer";
import { dirname, toNamespacedPath } from "node:path";
import { OS } from "./host.ts";
import { cString, mayLoadLibraries, wideString } from "./native.ts";

export interface OwnAccess {
  /** False if a new file in the same folder is sure to be no different. */
  mayDiffer(path: string): boolean;
  /** Whether `copy` lacks something that `original` has. */
  differs(original: string, copy: string): boolean;
  close(): void;
}

const ACL_TYPE_EXTENDED = 0x100;

/** An ACL is not among the attributes that listxattr shows. */
function onMacOs(): OwnAccess {
  const library = Deno.dlopen("/usr/lib/libSystem.B.dylib", {
    acl_get_link_np: { parameters: ["buffer", "u32"], result: "pointer" },
    acl_to_text: { parameters: ["pointer", "pointer"], result: "pointer" },
    acl_free: { parameters: ["pointer"], result: "i32" },
  });
  const { acl_get_link_np, acl_to_text, acl_free } = library.symbols;
  const aclOf = (path: string): string | undefined => {
    const acl = acl_get_link_np(cString(path), ACL_TYPE_EXTENDED);
    const text = acl && acl_to_text(acl, null);
    const copied = text ? Deno.UnsafePointerView.getCString(text) : undefined;
    for (const allocated of [text, acl]) if (allocated) acl_free(allocated);
    return copied;
  };
  return {
    mayDiffer: (path) => aclOf(path) !== undefined || /_inherit/.test(aclOf(dirname(path)) ?? ""),
    differs: (original, copy) => aclOf(original) !== aclOf(copy),
    close: () => library.close(),
  };
}

const OWNER_AND_DACL = 0x5;
const DESCRIPTOR = { control: 2, header: 20, daclIsProtected: 0x1000 };
/** Hidden, system, compressed, not indexed and encrypted. */
const MARKS = 0x2 | 0x4 | 0x800 | 0x2000 | 0x4000;
const STREAM_DATA_BYTES = 600;
const INVALID_HANDLE = -1n;

function onWindows(): OwnAccess {
  const security = Deno.dlopen("advapi32.dll", {
    GetFileSecurityW: { parameters: ["buffer", "u32", "buffer", "u32", "buffer"], result: "i32" },
  });
  const kernel = Deno.dlopen("kernel32.dll", {
    GetFileAttributesW: { parameters: ["buffer"], result: "u32" },
    FindFirstStreamW: { parameters: ["buffer", "u32", "buffer", "u32"], result: "i64" },
    FindNextStreamW: { parameters: ["i64", "buffer"], result: "i32" },
    FindClose: { parameters: ["i64"], result: "i32" },
  });
  const named = (path: string) => wideString(toNamespacedPath(path));
  const marksOf = (path: string) => kernel.symbols.GetFileAttributesW(named(path)) & MARKS;
  const accessOf = (path: string): string | undefined => {
    const { GetFileSecurityW } = security.symbols;
    const size = Buffer.alloc(4);
    GetFileSecurityW(named(path), OWNER_AND_DACL, null, 0, size);
    const descriptor = Buffer.alloc(size.readUInt32LE());
    if (!GetFileSecurityW(named(path), OWNER_AND_DACL, descriptor, descriptor.length, size)) return undefined;
    const isProtected = descriptor.readUInt16LE(DESCRIPTOR.control) & DESCRIPTOR.daclIsProtected;
    return `${isProtected} ${descriptor.toString("hex", DESCRIPTOR.header)}`;
  };
  const hasNamedStreams = (path: string): boolean => {
    const data = Buffer.alloc(STREAM_DATA_BYTES);
    // The first stream of a file is its content.
    const search = kernel.symbols.FindFirstStreamW(named(path), 0, data, 0);
    if (search === INVALID_HANDLE) return false;
    const found = kernel.symbols.FindNextStreamW(search, data) !== 0;
    kernel.symbols.FindClose(search);
    return found;
  };
  return {
    // A file that was moved keeps the entries that it inherited in its old folder, so only a comparison tells.
    mayDiffer: () => true,
    differs: (original, copy) =>
      hasNamedStreams(original) || (marksOf(original) & ~marksOf(copy)) !== 0 ||
      accessOf(original) !== accessOf(copy),
    close: () => [security, kernel].forEach((library) => library.close()),
  };
}

/** Undefined on Linux, where an ACL is an extended attribute, and in a build that may not load libraries. */
export function openOwnAccess(): OwnAccess | undefined {
  if (OS === "linux" || !mayLoadLibraries()) return undefined;
  return OS === "darwin" ? onMacOs() : onWindows();
}
