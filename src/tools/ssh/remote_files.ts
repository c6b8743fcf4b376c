/** Files on a host, over SFTP. */
import { Buffer } from "node:buffer";
import { posix } from "node:path";
import { randomId } from "../../base/digest.ts";
import { Failure } from "../../base/failure.ts";
import type { Session } from "./sessions.ts";
import type { Callback, Sftp, Stats } from "./ssh2.d.ts";

/** Every server takes requests of this size. A piece's requests are all in flight at once, to hide the latency. */
const REQUEST_BYTES = 32 * 1024;
export const PIECE_BYTES = 64 * REQUEST_BYTES;
const SILENCE_MS = 60_000;
const NO_SUCH_FILE = 2;

export interface RemoteEntry {
  /** With its links resolved. */
  readonly path: string;
  /** Undefined if nothing is there. */
  readonly stats: Stats | undefined;
}

export const versionOf = (stats: Stats | undefined): string =>
  stats ? `${stats.size}:${stats.mtime}` : "none";

/** Times out, because an unanswered request would keep the session busy for ever. */
function request<T = void>(send: (done: Callback<T>) => void): Promise<T> {
  let timer: ReturnType<typeof setTimeout>;
  return new Promise<T>((resolve, reject) => {
    timer = setTimeout(reject, SILENCE_MS, new Error("the host does not answer"));
    send((error, value) => error ? reject(error) : resolve(value));
  }).finally(() => clearTimeout(timer));
}

function offsetsIn({ length }: Buffer): number[] {
  return Array.from({ length: Math.ceil(length / REQUEST_BYTES) }, (_, index) => index * REQUEST_BYTES);
}

/** `action` completes "cannot …". */
export function withRemoteFiles<T>(
  session: Session,
  action: string,
  work: (files: RemoteFiles) => Promise<T>,
): Promise<T> {
  return session.use(async (client) => {
    let sftp: Sftp | undefined;
    try {
      sftp = await request<Sftp>((done) => client.sftp(done));
      // The requests that are in flight fail with the same error.
      sftp.on("error", () => {});
      return await work(new RemoteFiles(sftp));
    } catch (error) {
      if (error instanceof Failure || !(error instanceof Error) || error.name === "AbortError") throw error;
      throw new Failure("system", `cannot ${action}: ${error.message}.`);
    } finally {
      sftp?.end();
    }
  });
}

export class RemoteFiles {
  constructor(private readonly sftp: Sftp) {}

  /** A relative path, or one under `~`, starts at the home. The folder that holds it must exist. */
  async locate(typed: string): Promise<RemoteEntry> {
    const real = (path: string) => request<string>((done) => this.sftp.realpath(path, done));
    const named = typed.replace(/^~(?=\/|$)/, ".");
    const folder = await real(posix.dirname(named));
    const entry = posix.join(folder, posix.basename(named));
    const path = await this.#statOf(entry) ? await real(entry) : entry;
    if (!(await this.#statOf(folder))?.isDirectory()) throw new Error(`there is no folder ${folder}`);
    return { path, stats: await this.#statOf(path) };
  }

  /** Reads until the end of the file, not up to its size, which is 0 for files under /proc. */
  async *read({ path, stats }: RemoteEntry): AsyncGenerator<Buffer> {
    const handle = await request<Buffer>((done) => this.sftp.open(path, "r", 0, done));
    for (let start = 0;;) {
      const piece = Buffer.allocUnsafe(
        Math.min(PIECE_BYTES, Math.max(REQUEST_BYTES, (stats?.size ?? 0) - start)),
      );
      const counts = await Promise.all(
        offsetsIn(piece).map((offset) => {
          const length = Math.min(REQUEST_BYTES, piece.length - offset);
          return request<number>((done) =>
            this.sftp.read(handle, piece, offset, length, start + offset, done)
          );
        }),
      );
      // A short read leaves a gap, so the reads after it are discarded and repeated.
      const short = counts.findIndex((count) => count < REQUEST_BYTES);
      const length = short < 0 ? piece.length : short * REQUEST_BYTES + (counts[short] ?? 0);
      if (length === 0) break;
      yield piece.subarray(0, length);
      start += length;
    }
  }

  async hasChanged({ path, stats }: RemoteEntry): Promise<boolean> {
    return versionOf(await this.#statOf(path)) !== versionOf(stats);
  }

  /** Writes a temporary file and renames it into place. A replaced file keeps its mode and owner. */
  async write(
    { path, stats: old }: RemoteEntry,
    pieces: AsyncIterable<Uint8Array>,
    newMode: number,
  ): Promise<void> {
    const { sftp } = this;
    const draft = posix.join(posix.dirname(path), `.${randomId("upload")}`);
    const handle = await request<Buffer>((done) => sftp.open(draft, "wx", old ? 0o600 : newMode, done));
    try {
      const own = await request<Stats>((done) => sftp.fstat(handle, done));
      if (old && (old.uid !== own.uid || old.gid !== own.gid)) {
        await request((done) => sftp.fchown(handle, old.uid, old.gid, done)).catch(() => {
          throw new Error("the file's owner could not be kept");
        });
      }
      let start = 0;
      for await (const { buffer, byteOffset, length } of pieces) {
        const piece = Buffer.from(buffer, byteOffset, length);
        await Promise.all(
          offsetsIn(piece).map((offset) =>
            request((done) =>
              sftp.write(
                handle,
                piece,
                offset,
                Math.min(REQUEST_BYTES, length - offset),
                start + offset,
                done,
              )
            )
          ),
        );
        start += length;
      }
      if (old) await request((done) => sftp.fchmod(handle, old.mode & 0o777, done));
      await request((done) => sftp.close(handle, done));
      if (await this.hasChanged({ path, stats: old })) {
        throw new Error("it changed during the upload");
      }
      await request((done) =>
        old ? sftp.ext_openssh_rename(draft, path, done) : sftp.rename(draft, path, done)
      );
    } catch (error) {
      await request((done) => sftp.unlink(draft, done)).catch(() => {});
      throw error;
    }
  }

  #statOf(path: string): Promise<Stats | undefined> {
    return request<Stats>((done) => this.sftp.lstat(path, done)).catch((error) => {
      if (error.code !== NO_SUCH_FILE) throw error;
      return undefined;
    });
  }
}
