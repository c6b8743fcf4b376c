/** The part of ssh2 2.0 that is used here. The package has no types, and the published ones are for 1.x. */
import type { Buffer } from "node:buffer";
import type { EventEmitter } from "node:events";
import type { Duplex, Readable } from "node:stream";

export type Callback<T = void> = (error: Error | null | undefined, value: T) => void;

export interface ParsedKey {
  readonly type: string;
  getPrivatePEM(): string;
  getPublicSSH(): Buffer;
  isPrivateKey(): boolean;
}

export interface Agent {
  getIdentities(done: Callback<ParsedKey[]>): void;
}

export type AuthMethod =
  & { readonly username: string }
  & ({ type: "none" } | { type: "agent"; agent: Agent } | { type: "publickey"; key: ParsedKey });

export type Algorithms = Readonly<Record<"serverHostKey" | "kex" | "cipher" | "hmac", string[]>>;

export interface ConnectConfig {
  host: string;
  port: number;
  username: string;
  sock: Duplex | undefined;
  localAddress: string | undefined;
  forceIPv4: boolean;
  forceIPv6: boolean;
  hostVerifier(key: Buffer, done: (trusted: boolean) => void): void;
  algorithms: Algorithms;
  authHandler: AuthMethod[];
  readyTimeout: number;
  keepaliveInterval: number;
  keepaliveCountMax: number;
}

export interface Channel extends Duplex {
  readonly stderr: Readable;
  /** Undocumented. */
  readonly outgoing: { readonly id: number; readonly state: string };
  close(): void;
}

export interface Stats {
  readonly size: number;
  readonly mode: number;
  readonly uid: number;
  readonly gid: number;
  /** Seconds since the epoch. */
  readonly mtime: number;
  isFile(): boolean;
  isDirectory(): boolean;
}

export interface Sftp extends EventEmitter {
  realpath(path: string, done: Callback<string>): void;
  lstat(path: string, done: Callback<Stats>): void;
  open(path: string, flags: "r" | "wx", mode: number, done: Callback<Buffer>): void;
  fstat(handle: Buffer, done: Callback<Stats>): void;
  fchmod(handle: Buffer, mode: number, done: Callback): void;
  fchown(handle: Buffer, uid: number, gid: number, done: Callback): void;
  read(
    handle: Buffer,
    into: Buffer,
    offset: number,
    length: number,
    position: number,
    done: Callback<number>,
  ): void;
  write(handle: Buffer, from: Buffer, offset: number, length: number, position: number, done: Callback): void;
  close(handle: Buffer, done: Callback): void;
  unlink(path: string, done: Callback): void;
  /** Fails if `to` exists. */
  rename(from: string, to: string, done: Callback): void;
  /** Replaces `to` in one step. Throws if the server lacks the extension. */
  ext_openssh_rename(from: string, to: string, done: Callback): void;
  end(): void;
}

export interface Client extends EventEmitter {
  connect(config: ConnectConfig): void;
  exec(command: string, done: Callback<Channel>): void;
  sftp(done: Callback<Sftp>): void;
  forwardOut(
    fromAddress: string,
    fromPort: number,
    host: string,
    port: number,
    done: Callback<Channel>,
  ): void;
  setNoDelay(noDelay: boolean): void;
  end(): void;
  destroy(): void;
  /** Undocumented. */
  readonly _sock: { readonly remoteAddress?: string };
  /** Undocumented: the server's name for its software. */
  readonly _remoteVer: string;
  /** Undocumented. */
  readonly _protocol: { signal(channel: number, name: string): void };
}

declare const ssh2: {
  Client: new () => Client;
  createAgent(socket: string): Agent;
  utils: { parseKey(data: Buffer): ParsedKey | Error };
};
export default ssh2;
