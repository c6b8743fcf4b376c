import { Buffer } from "node:buffer";
import { Failure } from "../../base/failure.ts";
import { byteSize, counted } from "../../base/wording.ts";
import type { CheckedPath } from "../../policy/paths.ts";
import { findSecrets } from "../../policy/secret_patterns.ts";
import type { JobContext } from "../../workers/job.ts";
import type { Picture } from "./picture.ts";
import { RegularFile } from "./regular_file.ts";

/** By their first bytes, in hex: a client rejects an image whose stated type is not its real one. */
const SIGNATURES: Readonly<Record<string, RegExp>> = {
  "image/png": /^89504e47/,
  "image/jpeg": /^ffd8ff/,
  "image/gif": /^47494638/,
  "image/webp": /^52494646.{8}57454250/,
  "image/bmp": /^424d.{8}00000000/,
  "image/tiff": /^(49492a00|4d4d002a)/,
  "image/avif": /^.{8}66747970617669(66|73)/,
  "image/heic": /^.{8}66747970(6865(69|76)(63|78)|6d696631|6d736631)/,
  "audio/wav": /^52494646.{8}57415645/,
  "audio/mpeg": /^(494433|fff[23ab])/,
  "audio/aac": /^fff[19]/,
  "audio/ogg": /^4f676753/,
  "audio/flac": /^664c6143/,
  "audio/mp4": /^.{8}667479704d3441/,
};

/** As Base64 this is under the 8 MiB at which Codex closes the connection for good. */
const MAX_SOUND_BYTES = 6_000_000;

export async function media(
  { path, limit }: { path: CheckedPath; limit: number },
  { redactor }: JobContext,
): Promise<{ mimeType: string; data: string; about: string }> {
  using file = new RegularFile(path);
  const bytes = Buffer.from(file.whole(limit, "of security.max_media_bytes"));
  const head = bytes.toString("hex", 0, 12);
  const mimeType = Object.keys(SIGNATURES).find((type) => SIGNATURES[type]?.test(head));
  if (mimeType === undefined) {
    const known = Object.keys(SIGNATURES).map((type) => type.split("/")[1]).join(", ");
    throw new Failure(
      "input",
      `${path} is not an image or a sound of a kind that can be sent (${known}). Convert it first. For text, SVG included, use fs_read.`,
    );
  }
  const isSound = mimeType.startsWith("audio/");
  if (isSound && bytes.length > MAX_SOUND_BYTES) {
    throw new Failure(
      "limit",
      `${path} is over ${byteSize(MAX_SOUND_BYTES)}, the most sound that hosts take. Cut it first.`,
    );
  }
  const sent: Picture = isSound
    ? { mimeType, bytes }
    : (await import("./picture.ts")).fitPicture(bytes, mimeType, path);
  // A converted picture has only its pixels left.
  const [secret] = redactor.key === undefined || sent.changed ? [] : findSecrets(bytes.toString("latin1"));
  if (secret) {
    throw new Failure(
      "refused",
      `${path} holds a secret (${secret.type}), which cannot be redacted from media.`,
    );
  }
  const about = [mimeType, counted(bytes.length, "byte"), sent.changed].filter(Boolean).join(", ");
  return { mimeType: sent.mimeType, data: Buffer.from(sent.bytes).toString("base64"), about };
}
