import { join } from "node:path";
import { asFailure, errorCode, Failure } from "../../base/failure.ts";
import { decodeLossy } from "../../base/text.ts";
import { byteSize, grouped } from "../../base/wording.ts";
import { isPublicPem, MAX_PEM_BYTES } from "../../policy/certificates.ts";
import type { CheckedPath } from "../../policy/paths.ts";
import type { JobContext, StagingFolder } from "../../workers/job.ts";
import { RegularFile } from "../read/regular_file.ts";
import { type Entry, FileSource, smallContent, ZipReader } from "./zip_library.ts";

/** Small repetitive files compress very well and harm nobody, so the ratio counts only above this size. */
const RATIO_FLOOR_BYTES = 32 * 1024 * 1024;
/** Stored, Deflate and Deflate64. */
const READABLE_METHODS = [0, 8, 9];

interface Archive {
  readonly zip: CheckedPath;
  readonly limits: { readonly bytes: number; readonly files: number; readonly ratio: number };
}

export interface Member {
  /** Its position in the archive. */
  readonly index: number;
  readonly name: string;
  readonly kind: "file" | "folder" | "link";
  readonly size: number;
  readonly checksum: number | undefined;
  readonly isCertificate: boolean;
}

function requireRoom(inflated: number, file: RegularFile, { bytes, ratio }: Archive["limits"]): void {
  const refuse = (what: string) =>
    new Failure("limit", `${file.path} inflates to more than ${what}. Nothing was extracted.`);
  if (inflated > bytes) throw refuse(`${byteSize(bytes)} (security.max_extract_bytes)`);
  if (inflated > Math.max(RATIO_FLOOR_BYTES, file.size * ratio)) {
    throw refuse(`${ratio} times its size (security.max_extract_ratio), as a zip bomb does`);
  }
}

async function withEntries<T>(
  { zip, limits }: Archive,
  context: JobContext,
  work: (entries: Entry[], file: RegularFile) => T | Promise<T>,
): Promise<T> {
  using file = new RegularFile(zip);
  try {
    // Unsafe names are skipped and reported one by one, rather than failing the archive.
    const reader = new ZipReader(new FileSource(file, context.checkpoint), {
      filenameValidation: "tolerant",
      checkCrc32: true,
    });
    const entries: Entry[] = [];
    for await (const entry of reader.getEntriesGenerator()) {
      if (entry.encrypted) throw new Failure("input", `${zip} is encrypted. Only the person can extract it.`);
      if (!READABLE_METHODS.includes(entry.compressionMethod)) {
        throw new Failure(
          "input",
          `${zip} is compressed with a method other than Deflate. Use an archiver for it.`,
        );
      }
      if (entries.push(entry) > limits.files) {
        throw new Failure(
          "limit",
          `${zip} has more than ${grouped(limits.files)} entries (security.max_extract_files).`,
        );
      }
    }
    return await work(entries, file);
  } catch (error) {
    if (error instanceof Failure || errorCode(error) !== undefined) throw asFailure(error, `extract ${zip}`);
    throw new Failure(
      "input",
      `${zip} is not a zip archive, or is damaged (${asFailure(error).message}). Nothing was extracted.`,
    );
  }
}

async function isCertificate(entry: Entry, { checkpoint }: JobContext): Promise<boolean> {
  if (entry.directory || !/\.pem$/i.test(entry.filename) || entry.uncompressedSize > MAX_PEM_BYTES) {
    return false;
  }
  let text = "";
  const write = (chunk: Uint8Array) => {
    checkpoint();
    if (text.length <= MAX_PEM_BYTES) text += decodeLossy(chunk, "latin1");
  };
  await entry.getData(new WritableStream({ write }));
  return text.length <= MAX_PEM_BYTES && isPublicPem(text);
}

/** Refuses by the sizes that the archive declares. `inflate` does not trust them. */
export function listMembers(archive: Archive, context: JobContext): Promise<Member[]> {
  return withEntries(archive, context, async (entries, file) => {
    requireRoom(entries.reduce((sum, entry) => sum + entry.uncompressedSize, 0), file, archive.limits);
    const certificates = new Set<Entry>();
    for (const entry of entries) if (await isCertificate(entry, context)) certificates.add(entry);
    return entries.map((entry, index) => ({
      index,
      name: entry.filename,
      kind: entry.symlink ? "link" : entry.directory ? "folder" : "file",
      size: entry.uncompressedSize,
      checksum: entry.signature,
      isCertificate: certificates.has(entry),
    }));
  });
}

/** Writes each wanted member into `staging`, named by its index. */
export function inflate(
  { wanted, staging, ...archive }: Archive & { wanted: readonly Member[]; staging: StagingFolder },
  context: JobContext,
): Promise<void> {
  return withEntries(archive, context, async (entries, file) => {
    let inflated = 0;
    for (const [i, { index, name, checksum }] of wanted.entries()) {
      const entry = entries[index];
      if (entry?.filename !== name || entry.signature !== checksum || entry.directory) {
        throw new Failure(
          "input",
          `${archive.zip} changed after the extraction was approved. Nothing was extracted.`,
        );
      }
      if (i % 50 === 0) context.progress(`Extracting ${i + 1} of ${wanted.length}`);
      const staged = join(staging, String(index));
      const mode = ((entry.unixMode ?? 0) & 0o755 || 0o644) | 0o600;
      const write = (chunk: Uint8Array, options: Deno.WriteFileOptions) => {
        context.checkpoint();
        requireRoom(inflated += chunk.length, file, archive.limits);
        Deno.writeFileSync(staged, chunk, options);
      };
      const whole = await smallContent(entry, file);
      write(whole ?? new Uint8Array(), { createNew: true, mode });
      if (!whole) {
        await entry.getData(new WritableStream({ write: (chunk) => write(chunk, { append: true }) }));
      }
      Deno.utimeSync(staged, entry.lastModDate, entry.lastModDate);
    }
  });
}
