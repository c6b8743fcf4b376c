/** Pseudo-terminals. */
import type { Writable } from "node:stream";
import { OS } from "./host.ts";
import { mayLoadLibraries } from "./native.ts";
import type { SpawnOptions } from "./programs.ts";

export interface PtyRequest extends SpawnOptions {
  readonly columns: number;
  readonly rows: number;
  /** The program is paused while too much of its output is unprocessed. */
  onData(data: string): Promise<void>;
}

export interface Pty {
  readonly pid: number;
  /** The exit code, after the last output. */
  readonly exited: Promise<number>;
  write(keys: string): void;
}

const MAX_BACKLOG = 256 * 1024;

export async function openPty(request: PtyRequest): Promise<Pty> {
  // node-pty would report its add-on as missing.
  if (!mayLoadLibraries()) throw new Deno.errors.NotCapable("Requires ffi access");
  if (OS === "windows") return (await import("./conpty.ts")).openConPty(request);
  const { program, args, env, cwd, columns: cols, rows, onData } = request;
  // The 1.2 line, because 1.1.0 leaks one of macOS's 511 terminals at each start (microsoft/node-pty#950).
  const { spawn } = await import("@lydell/node-pty");
  const pty = spawn(program, [...args], { name: "xterm-256color", cols, rows, env, cwd });
  let backlog = 0;
  pty.onData(async (data) => {
    if ((backlog += data.length) > MAX_BACKLOG) pty.pause();
    await onData(data);
    if ((backlog -= data.length) === 0) pty.resume();
  });
  return {
    pid: pty.pid,
    exited: new Promise((resolve) =>
      pty.onExit(({ exitCode, signal }) => resolve(signal ? 128 + signal : exitCode))
    ),
    // Its own write passes the descriptor to node:fs, which in Deno takes only those that it opened itself.
    write: (keys) => void (pty as unknown as { _socket: Writable })._socket.write(keys),
  };
}
