import { Buffer } from "node:buffer";
import { Failure } from "../../base/failure.ts";
import type { CheckedPath } from "../../policy/paths.ts";
import { findSecrets } from "../../policy/secret_patterns.ts";
import type { JobContext } from "../../workers/job.ts";
import { RegularFile } from "./regular_file.ts";

/** By their first bytes, in hex: a client rejects an image whose stated type is not its real one. */
const SIGNATURES: Readonly<Record<string, RegExp>> = {
  "image/png": /^89504e47/,
  "image/jpeg": /^ffd8ff/,
  "image/gif": /^47494638/,
  "image/webp": /^52494646.{8}57454250/,
  "image/bmp": /^424d.{8}00000000/,
  "image/tiff": /^(49492a00|4d4d002a)/,
  "image/avif": /^.{8}6674797061766966/,
  "image/heic": /^.{8}6674797068656963/,
  "audio/wav": /^52494646.{8}57415645/,
  "audio/mpeg": /^(494433|fff[23ab])/,
  "audio/aac": /^fff[19]/,
  "audio/ogg": /^4f676753/,
  "audio/flac": /^664c6143/,
  "audio/mp4": /^.{8}667479704d3441/,
};

export function media(
  { path, limit }: { path: CheckedPath; limit: number },
  { redactor }: JobContext,
): { mimeType: string; data: string; size: number } {
  using file = new RegularFile(path);
  const bytes = Buffer.from(file.whole(limit, "of security.max_media_bytes"));
  const head = bytes.toString("hex", 0, 12);
  const mimeType = Object.keys(SIGNATURES).find((type) => SIGNATURES[type]?.test(head));
  if (mimeType === undefined) {
    const known = Object.keys(SIGNATURES).map((type) => type.split("/")[1]).join(", ");
    throw new Failure(
      "input",
      `${path} is not an image or a sound (${known}). For text, SVG included, use fs_read.`,
    );
  }
  const [secret] = redactor.key === undefined ? [] : findSecrets(bytes.toString("latin1"));
  if (secret) {
    throw new Failure(
      "refused",
      `${path} holds a secret (${secret.type}), which cannot be redacted from media.`,
    );
  }
  return { mimeType, data: bytes.toString("base64"), size: bytes.length };
}
