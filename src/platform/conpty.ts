/** Windows' pseudo-console, called directly: node-pty needs named pipes, which Deno opens only under `-A`. */
import { Buffer } from "node:buffer";
import { Failure } from "../base/failure.ts";
import { JobObject } from "./job_object.ts";
import { wideString } from "./native.ts";
import type { Pty, PtyRequest } from "./pty.ts";

const TRANSFER = {
  parameters: ["u64", "buffer", "u32", "buffer", "u64"],
  result: "i32",
  nonblocking: true,
} as const;
const SYMBOLS = {
  CreatePipe: { parameters: ["buffer", "buffer", "u64", "u32"], result: "i32" },
  CreatePseudoConsole: { parameters: ["u32", "u64", "u64", "u32", "buffer"], result: "i32" },
  ClosePseudoConsole: { parameters: ["u64"], result: "void", nonblocking: true },
  InitializeProcThreadAttributeList: { parameters: ["buffer", "u32", "u32", "buffer"], result: "i32" },
  UpdateProcThreadAttribute: {
    parameters: ["buffer", "u32", "u64", "u64", "u64", "u64", "u64"],
    result: "i32",
  },
  DeleteProcThreadAttributeList: { parameters: ["buffer"], result: "void" },
  CreateProcessW: {
    parameters: ["buffer", "buffer", "u64", "u64", "i32", "u32", "buffer", "buffer", "buffer", "buffer"],
    result: "i32",
  },
  WaitForSingleObject: { parameters: ["u64", "u32"], result: "u32", nonblocking: true },
  GetExitCodeProcess: { parameters: ["u64", "buffer"], result: "i32" },
  CloseHandle: { parameters: ["u64"], result: "i32" },
  ReadFile: TRANSFER,
  WriteFile: TRANSFER,
} as const;

type Kernel = Deno.DynamicLibrary<typeof SYMBOLS>["symbols"];

const PSEUDOCONSOLE_ATTRIBUTE = 0x20016n;
const EXTENDED_STARTUP_INFO = 0x80000;
const UNICODE_ENVIRONMENT = 0x400;
const USE_STD_HANDLES = 0x100;
const FOR_EVER = 0xffffffff;
/** The layout of STARTUPINFOEXW on 64-bit Windows. */
const STARTUP = { size: 112, flags: 60, attributes: 104 };

/** An argument as the C runtime reads it back. */
function quoted(argument: string): string {
  return /^[^\s"]+$/.test(argument)
    ? argument
    : `"${argument.replace(/(\\*)("|$)/g, (_, slashes, end) => slashes + slashes + (end && '\\"'))}"`;
}

function pipe(kernel: Kernel): [read: bigint, write: bigint] {
  const [read, write] = [Buffer.alloc(8), Buffer.alloc(8)];
  if (!kernel.CreatePipe(read, write, 0n, 0)) throw new Failure("system", "Windows could not create a pipe.");
  return [read.readBigUInt64LE(), write.readBigUInt64LE()];
}

function startIn(
  console: bigint,
  request: PtyRequest,
  kernel: Kernel,
): { handle: bigint; pid: number } | undefined {
  const { program, args, env, cwd, verbatim } = request;
  const size = Buffer.alloc(8);
  kernel.InitializeProcThreadAttributeList(null, 1, 0, size);
  const attributes = new Uint8Array(new ArrayBuffer(size.readUInt32LE()));
  kernel.InitializeProcThreadAttributeList(attributes, 1, 0, size);
  if (!kernel.UpdateProcThreadAttribute(attributes, 0, PSEUDOCONSOLE_ATTRIBUTE, console, 8n, 0n, 0n)) return;

  const startup = Buffer.alloc(STARTUP.size);
  startup.writeUInt32LE(STARTUP.size);
  // With no handles given, it gets the console's rather than ours, which carry the protocol.
  startup.writeUInt32LE(USE_STD_HANDLES, STARTUP.flags);
  startup.writeBigUInt64LE(Deno.UnsafePointer.value(Deno.UnsafePointer.of(attributes)), STARTUP.attributes);
  const line = wideString([`"${program}"`, ...verbatim ? args : args.map(quoted)].join(" "));
  const variables = wideString(
    Object.entries(env).map(([name, value]) => `${name}=${value}\0`).sort().join(""),
  );
  const [flags, info] = [EXTENDED_STARTUP_INFO | UNICODE_ENVIRONMENT, Buffer.alloc(24)];
  const folder = cwd === undefined ? null : wideString(cwd);
  const started = kernel.CreateProcessW(
    wideString(program),
    line,
    0n,
    0n,
    0,
    flags,
    variables,
    folder,
    startup,
    info,
  );
  kernel.DeleteProcThreadAttributeList(attributes);
  if (!started) return;
  kernel.CloseHandle(info.readBigUInt64LE(8));
  return { handle: info.readBigUInt64LE(0), pid: info.readUInt32LE(16) };
}

async function pump(output: bigint, onData: PtyRequest["onData"], kernel: Kernel): Promise<void> {
  const [chunk, count, decoder] = [Buffer.alloc(65_536), Buffer.alloc(4), new TextDecoder()];
  while (await kernel.ReadFile(output, chunk, chunk.length, count, 0n)) {
    await onData(decoder.decode(chunk.subarray(0, count.readUInt32LE()), { stream: true }));
  }
}

export async function openConPty(request: PtyRequest): Promise<Pty> {
  const library = Deno.dlopen("kernel32.dll", SYMBOLS);
  const kernel = library.symbols;
  const [[theirInput, input], [output, theirOutput]] = [pipe(kernel), pipe(kernel)];
  const created = Buffer.alloc(8);
  const failed = kernel.CreatePseudoConsole(
    request.rows << 16 | request.columns,
    theirInput,
    theirOutput,
    0,
    created,
  );
  const console = created.readBigUInt64LE();
  const job = JobObject.create();
  const process = failed ? undefined : startIn(console, request, kernel);
  if (process) job?.add(process.pid);
  for (const handle of [theirInput, theirOutput]) kernel.CloseHandle(handle);

  const drained = pump(output, request.onData, kernel);
  let written: Promise<unknown> = Promise.resolve();
  let open = true;
  const close = async () => {
    open = false;
    job?.close();
    // Closing the console sends its last output, and then ends the pipe.
    if (!failed) await kernel.ClosePseudoConsole(console);
    await Promise.all([drained, written]);
    for (const handle of [input, output, ...process ? [process.handle] : []]) kernel.CloseHandle(handle);
    library.close();
  };
  if (process === undefined) {
    await close();
    throw new Failure("system", `Windows could not start ${request.program} on a pseudo-console.`);
  }
  return {
    pid: process.pid,
    exited: kernel.WaitForSingleObject(process.handle, FOR_EVER).then(async () => {
      const code = Buffer.alloc(4);
      kernel.GetExitCodeProcess(process.handle, code);
      await close();
      return code.readInt32LE();
    }),
    write(keys) {
      const bytes = Buffer.from(keys);
      if (open) {
        written = written.then(() => kernel.WriteFile(input, bytes, bytes.length, Buffer.alloc(4), 0n));
      }
    },
  };
}
