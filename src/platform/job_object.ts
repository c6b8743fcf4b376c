/**
 * Windows' counterpart of a process group. Deno's own job lets grandchildren break away (its
 * subprocess_windows/src/process.rs), so they would outlive their shell, and this server, unseen.
 */
import { Buffer } from "node:buffer";
import { OS } from "./host.ts";
import { mayLoadLibraries } from "./native.ts";

const SYMBOLS = {
  CreateJobObjectW: { parameters: ["u64", "u64"], result: "u64" },
  SetInformationJobObject: { parameters: ["u64", "u32", "buffer", "u32"], result: "i32" },
  AssignProcessToJobObject: { parameters: ["u64", "u64"], result: "i32" },
  OpenProcess: { parameters: ["u32", "i32", "u32"], result: "u64" },
  CloseHandle: { parameters: ["u64"], result: "i32" },
} as const;

/** The class and layout of JOBOBJECT_EXTENDED_LIMIT_INFORMATION on 64-bit Windows. */
const LIMITS = { class: 9, size: 144, flags: 16 };
/** Breaking away is not allowed, because Git Bash does so wherever it may. */
const KILL_ON_JOB_CLOSE = 0x2000;
const SET_QUOTA_AND_TERMINATE = 0x101;

export class JobObject {
  readonly #library = Deno.dlopen("kernel32.dll", SYMBOLS);
  readonly #handle = this.#library.symbols.CreateJobObjectW(0n, 0n);

  /** Call it before the process starts, so that `add` comes before that can start another. */
  static create(): JobObject | undefined {
    return OS === "windows" && mayLoadLibraries() ? new JobObject() : undefined;
  }

  private constructor() {
    const limits = Buffer.alloc(LIMITS.size);
    limits.writeUInt32LE(KILL_ON_JOB_CLOSE, LIMITS.flags);
    this.#library.symbols.SetInformationJobObject(this.#handle, LIMITS.class, limits, LIMITS.size);
  }

  /** What the process starts from now on is in the job too. */
  add(pid: number): void {
    const { OpenProcess, AssignProcessToJobObject, CloseHandle } = this.#library.symbols;
    const process = OpenProcess(SET_QUOTA_AND_TERMINATE, 0, pid);
    if (process === 0n) return;
    AssignProcessToJobObject(this.#handle, process);
    CloseHandle(process);
  }

  /** Ends every process in it. Windows does the same when this server ends, however it ends. */
  close(): void {
    this.#library.symbols.CloseHandle(this.#handle);
    this.#library.close();
  }
}
