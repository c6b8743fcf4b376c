/** Finds the files that programs on Linux can write through a memory map. No event or time tells of such a write. */
import { Buffer } from "node:buffer";
import { statfsSync } from "node:fs";
import { orUndefined } from "../base/failure.ts";
import type { Os } from "./host.ts";

/** Deno's own file calls refuse /proc. */
const LIBC = {
  open: { parameters: ["buffer", "i32"], result: "i32" },
  read: { parameters: ["i32", "buffer", "usize"], result: "isize" },
  getdents64: { parameters: ["i32", "buffer", "usize"], result: "isize" },
  close: { parameters: ["i32"], result: "i32" },
} as const;

const O_RDONLY_CLOEXEC = 0o2000000;
/** Offsets in a `struct linux_dirent64`. */
const ENTRY_LENGTH = 16, ENTRY_NAME = 19;
/** Among the fields after the name in /proc/PID/stat: page faults (two kinds), start time and mapped bytes. */
const MAP_FIELDS = [7, 9, 19, 20];
/** A line of /proc/PID/maps for a shared, writable map of a file that has a name. */
const WRITABLE_MAP = /w[-x]s \S+ \S+ (\d+) +\/.*(?<! \(deleted\))$/gm;

const TMPFS = 0x1021994;

/** Whether a file at `path` can be mapped and written with no change to its times, even once the map has gone. */
export function hidesMappedWrites(path: string, os: Os): boolean {
  return os === "linux" && orUndefined(() => statfsSync(path).type) === TMPFS;
}

export class MappedFiles {
  readonly #buffer = Buffer.alloc(64 * 1024);
  readonly #reported = new Set<number>();
  #states = new Map<string, string>();

  private constructor(private readonly libc: Deno.DynamicLibrary<typeof LIBC>) {}

  /** Undefined where the system or our permissions do not allow it. */
  static open(os: Os): MappedFiles | undefined {
    return os === "linux" ? orUndefined(() => new MappedFiles(Deno.dlopen("libc.so.6", LIBC))) : undefined;
  }

  /** The inodes of the mapped files that no earlier call has named. */
  takeNew(): number[] {
    const before = this.#states;
    // The kernel's own threads, which have no memory to map, are asked only once.
    const stateOf = (pid: string, last = "") => last.endsWith(",0") ? last : this.#stateOf(pid);
    this.#states = new Map(this.#processes().map((pid) => [pid, stateOf(pid, before.get(pid))]));
    // A list of maps is slow to read, and a process cannot write to a new map without a page fault.
    const changed = [...this.#states].filter(([pid, state]) => before.get(pid) !== state);
    return changed.flatMap(([pid]) => [...this.#text(`/proc/${pid}/maps`).matchAll(WRITABLE_MAP)])
      .map((match) => Number(match[1]))
      .filter((inode) => !this.#reported.has(inode) && this.#reported.add(inode));
  }

  close(): void {
    this.libc.close();
  }

  #processes(): string[] {
    const names: string[] = [];
    this.#each("/proc", "getdents64", (entries) => {
      for (let at = 0; at < entries.length; at += entries.readUInt16LE(at + ENTRY_LENGTH)) {
        names.push(entries.toString("latin1", at + ENTRY_NAME, entries.indexOf(0, at + ENTRY_NAME)));
      }
    });
    return names.filter((name) => Number(name) > 0 && Number(name) !== Deno.pid);
  }

  #stateOf(pid: string): string {
    const stat = this.#text(`/proc/${pid}/stat`);
    const fields = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
    return MAP_FIELDS.map((i) => fields[i]).join();
  }

  /** Empty if the process has ended or is another user's. */
  #text(path: string): string {
    let text = "";
    this.#each(path, "read", (bytes) => text += bytes.toString("latin1"));
    return text;
  }

  #each(path: string, call: "read" | "getdents64", use: (bytes: Buffer) => void): void {
    const { symbols } = this.libc, buffer = this.#buffer;
    const descriptor = symbols.open(Buffer.from(`${path}\0`), O_RDONLY_CLOEXEC);
    if (descriptor < 0) return;
    for (let count; (count = Number(symbols[call](descriptor, buffer, BigInt(buffer.length)))) > 0;) {
      use(buffer.subarray(0, count));
    }
    symbols.close(descriptor);
  }
}
