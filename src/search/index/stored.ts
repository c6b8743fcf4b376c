/**
 * Keeps the records of searched trees between runs, in one file for each tree. A file is a row of blocks, each
 * after its length and checksum. Every record is checked against the disk when it is used, so any part of a
 * file is as right as the whole, and a failure here costs only time.
 */
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { crc32 } from "node:zlib";
import { sha256 } from "../../base/digest.ts";
import { orUndefined } from "../../base/failure.ts";
import { entryAt } from "../../base/presence.ts";
import { MIB } from "../../config/sections/fields.ts";
import type { Settings } from "../../config/settings.ts";
import { VERSION } from "../../platform/self.ts";
import { type Block, BLOCK_BYTES, Records, UNIT } from "./records.ts";
import { type IndexScope, variantOf } from "./scope.ts";
import type { WritableTable } from "./table.ts";
import { NO_TICKET } from "./tickets.ts";

/** Raise it when a record, a key or a signature comes to mean something else. */
const FORMAT = 4;
/** The length and the checksum. */
const HEAD_BYTES = 8;
const UNUSED_MS = 30 * 24 * 3600_000;
/** A draft that has not grown for this long was left by a server that ended. */
const DRAFT_MS = 600_000;
const LOCK_POLL_MS = 250;
/** The server that holds a lock may have been suspended. */
const LOCK_WAIT_MS = 120_000;
/** Hashes of the policy, the root, the variant, and the path of the writer's config. */
const NAME = /^(\w{16})-(\w{16})-(\w{16})-(\w{16})(\.part)?\.index$/;
/** The ending for a tree that did not fit in memory. */
const PART = ".part.index";
/** Nothing else is removed, since the folder may be a link to one that has other uses. */
const OURS = /\.(index|draft)$/;

/** Only the file that was written for a scope, or any that may serve it. */
export type Which = "own" | "any";

export interface StoredFile {
  readonly name: string;
  readonly bytes: number;
  readonly used: number;
  /** It differs once the file has been written again. */
  readonly edition: string;
}

const shortHash = (...parts: unknown[]): string => sha256(JSON.stringify(parts)).slice(0, 16);

/** Resolves to how many bytes there were. */
async function fill(file: Deno.FsFile, bytes: Uint8Array): Promise<number> {
  let done = 0;
  for (let count; done < bytes.length && (count = await file.read(bytes.subarray(done)));) done += count;
  return done;
}

export class StoredIndexes {
  /** If not, it is only for tidying. */
  readonly isOn: boolean;
  readonly #folder: string;
  readonly #policy: string;
  readonly #config: string;
  readonly #budget: number;

  /** `key` is the person's secret, which keeps the names from being guessed. */
  constructor({ locations, pathRules, config }: Settings, private readonly key: string) {
    const { deny, denyExceptions, denyExceptionExtensions } = pathRules;
    this.#folder = join(locations.data, "index");
    this.#policy = shortHash(FORMAT, VERSION, key, deny, denyExceptions, denyExceptionExtensions);
    this.#config = shortHash(locations.configFile);
    this.#budget = config.search.index_disk_mb * MIB;
    // With redaction off, a signature may hold a secret.
    this.isOn = this.#budget > 0 && config.search.index_max_mb > 0 && config.security.secret_scanning_enabled;
  }

  /** The file for this scope, or else for another variant of it, or else for the nearest folder above it. */
  best(scope: IndexScope, which: Which = "any"): StoredFile | undefined {
    // A part of a larger tree would fill the memory, and might hold nothing of this one.
    const sameRoot = this.#prefix(scope.root);
    const names = this.#names()
      .filter((name) => NAME.test(name) && (!name.endsWith(PART) || name.startsWith(sameRoot)));
    const prefixes = [this.#ownPrefix(scope)];
    for (let root: string = scope.root; which === "any"; root = dirname(root)) {
      prefixes.push(this.#prefix(root));
      if (root === dirname(root)) break;
    }
    const prefix = prefixes.find((prefix) => names.some((name) => name.startsWith(prefix)));
    return this.#files(names.filter((name) => prefix && name.startsWith(prefix)))[0];
  }

  isOwn(name: string, scope: IndexScope): boolean {
    return name.startsWith(this.#ownPrefix(scope)) && NAME.test(name);
  }

  /**
   * Reads each block into the memory that `room` gives, and hands it over, up to the first that is damaged.
   * Resolves to whether there was none such.
   */
  async read(
    { name, bytes }: StoredFile,
    room: (bytes: number) => Block,
    use: (block: Block) => void,
  ): Promise<boolean> {
    const path = join(this.#folder, name);
    try {
      using file = await Deno.open(path);
      // One read takes a block and the head of the next.
      const readAfter = async (head: Uint8Array) => {
        const [length = 1, checksum] = head.length === HEAD_BYTES ? new Uint32Array(head.slice().buffer) : [];
        if (length > BLOCK_BYTES || length % UNIT !== 0) return undefined;
        const { records, start, end } = room(length + HEAD_BYTES);
        const memory = records.bytes.subarray(start * UNIT, end * UNIT), count = await fill(file, memory);
        if (count < length) return undefined;
        const block = { records, start, end: start + length / UNIT };
        return { block, body: memory.subarray(0, length), checksum, head: memory.subarray(length, count) };
      };
      const head = new Uint8Array(HEAD_BYTES);
      let done = 0, next = readAfter(head.subarray(0, await fill(file, head)));
      for (let read; (read = await next);) {
        // Another thread reads on while this block is checked and added.
        next = readAfter(read.head).catch(() => undefined);
        if (this.#checksum(read.body) !== read.checksum) break;
        use(read.block);
        done += HEAD_BYTES + read.body.length;
      }
      await next;
      await Deno.utime(path, new Date(), new Date()).catch(() => {});
      return done === bytes;
    } catch {
      return false;
    }
  }

  /** Replaces the scope's file all at once. Undefined if that fails, as on a full disk. */
  async write(
    scope: IndexScope,
    { records, isFull }: WritableTable,
    places: Iterable<number>,
  ): Promise<StoredFile | undefined> {
    const name = `${this.#ownPrefix(scope)}${this.#config}${isFull ? PART : ".index"}`;
    const draft = join(this.#folder, `${crypto.randomUUID()}.draft`);
    try {
      {
        using file = await this.#create(draft);
        for (const block of this.#blocks(records, places)) {
          for (let done = 0; done < block.length;) done += await file.write(block.subarray(done));
        }
      }
      // It is not synced: what a crash tears, the checksums catch.
      await Deno.rename(draft, join(this.#folder, name));
    } catch {
      await Deno.remove(draft).catch(() => {});
      return undefined;
    }
    for (const other of this.#names()) {
      if (other !== name && this.isOwn(other, scope)) await this.#remove(other);
    }
    await this.tidy();
    return this.#files([name])[0];
  }

  /** Removes what this config stored under earlier settings, and the least recently used beyond the budget. */
  async tidy(): Promise<void> {
    let total = 0;
    for (const { name, used, bytes } of this.#files(this.#names())) {
      const [, policy, , , config] = NAME.exec(name) ?? [];
      const isDraft = name.endsWith(".draft");
      const isOutdated = (config === this.#config && (policy !== this.#policy || !this.isOn)) ||
        Date.now() - used > (isDraft ? DRAFT_MS : UNUSED_MS);
      if (isOutdated || (this.isOn && !isDraft && (total += bytes) > this.#budget)) await this.#remove(name);
    }
  }

  /**
   * Waits while another server indexes this tree, and calls `meanwhile` now and then. Undefined if there is
   * no lock to be had, in which case the caller goes on without.
   */
  async lock({ root }: IndexScope, meanwhile: () => Promise<void>): Promise<Disposable | undefined> {
    // Trees share a few lock files, since one cannot safely be removed.
    const path = join(this.#folder, `${shortHash(this.#prefix(root))[0]}.lock`);
    const file = await this.#create(path).catch(() => undefined);
    const deadline = performance.now() + LOCK_WAIT_MS;
    try {
      while (file && orUndefined(() => file.tryLockSync(true)) === false && performance.now() < deadline) {
        await sleep(LOCK_POLL_MS);
        await meanwhile();
      }
    } catch (error) {
      file?.close();
      throw error;
    }
    return file;
  }

  /** As many as fit the budget. Each is valid until the next is asked for. */
  *#blocks(records: Records, places: Iterable<number>): Generator<Uint8Array, void> {
    const block = new Records(new ArrayBuffer(BLOCK_BYTES));
    let end = 0, room = this.#budget - HEAD_BYTES;
    const finished = () => {
      const body = block.bytes.subarray(0, end * UNIT);
      return [new Uint8Array(Uint32Array.of(body.length, this.#checksum(body)).buffer), body];
    };
    for (const at of places) {
      const units = records.units(at), isFull = (end + units) * UNIT > BLOCK_BYTES;
      if ((room -= units * UNIT + (isFull ? HEAD_BYTES : 0)) < 0) break;
      if (isFull) {
        yield* finished();
        end = 0;
      }
      block.copy(end, records, at);
      block.setTicket(end, NO_TICKET);
      end += units;
    }
    yield* finished();
  }

  /** It starts from the policy, so that a block of another release or policy fails under any name. */
  #checksum(bytes: Uint8Array): number {
    return crc32(bytes, crc32(this.#policy));
  }

  #prefix(root: string): string {
    return `${this.#policy}-${shortHash(this.key, root)}-`;
  }

  #ownPrefix(scope: IndexScope): string {
    return `${this.#prefix(scope.root)}${shortHash(this.key, variantOf(scope))}-`;
  }

  async #create(path: string): Promise<Deno.FsFile> {
    await Deno.mkdir(this.#folder, { recursive: true, mode: 0o700 });
    return Deno.open(path, { create: true, write: true, mode: 0o600 });
  }

  #remove(name: string): Promise<void> {
    return Deno.remove(join(this.#folder, name)).catch(() => {});
  }

  /** This and `#files` hold up the first search, and are over sooner than a trip to another thread. */
  #names(): string[] {
    const entries = orUndefined(() => [...Deno.readDirSync(this.#folder)]) ?? [];
    return entries.filter(({ name, isFile }) => isFile && OURS.test(name)).map(({ name }) => name);
  }

  /** The most recently used first. */
  #files(names: readonly string[]): StoredFile[] {
    return names.flatMap((name) => {
      const info = entryAt(join(this.#folder, name));
      if (!info) return [];
      const edition = `${info.ino} ${info.size} ${info.birthtime?.getTime()}`;
      return { name, bytes: info.size, used: info.mtime?.getTime() ?? 0, edition };
    }).sort((a, b) => b.used - a.used);
  }
}
