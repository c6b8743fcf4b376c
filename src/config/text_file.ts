/** A settings file that a person also edits by hand. Its link, mode and byte order mark survive our edits. */
import { Buffer } from "node:buffer";
import { attempting, Failure } from "../base/failure.ts";
import { writeOwnFile } from "../base/own_files.ts";
import { decodeText, formatOf } from "../base/text.ts";
import { lstatIfExists, realPath } from "../platform/real_path.ts";

export class TextFile {
  /** Empty if there is no file yet. */
  readonly text: string;
  readonly exists: boolean;
  readonly #target: string;
  readonly #bytes: Uint8Array;
  readonly #mode: number;

  constructor(readonly path: string) {
    this.#target = realPath(path);
    const info = lstatIfExists(this.#target);
    this.exists = info !== undefined;
    this.#mode = (info?.mode ?? 0o600) & 0o777;
    this.#bytes = info ? attempting(`read ${path}`, () => Deno.readFileSync(this.#target)) : new Uint8Array();
    const text = decodeText(this.#bytes);
    if (text === undefined) throw new Failure("config", `${path} is not UTF-8 text. Save it as UTF-8.`);
    this.text = text;
  }

  get encoding(): string {
    return formatOf(this.#bytes).encoding;
  }

  /** Saves an owner-only copy of the file as it was read. */
  copyTo(path: string): void {
    writeOwnFile(path, this.#bytes);
  }

  replace(text: string): void {
    const { encoding, bom } = formatOf(this.#bytes);
    const bytes = Buffer.from(bom ? `\ufeff${text}` : text, encoding === "utf-8" ? "utf8" : "utf16le");
    writeOwnFile(this.#target, encoding === "utf-16be" ? bytes.swap16() : bytes, this.#mode);
  }
}
