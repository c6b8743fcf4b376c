/** A public key, as SSH encodes it. */
import { Buffer } from "node:buffer";
import { hash } from "node:crypto";

export interface PublicKey {
  readonly type: string;
  /** Base64, as in known_hosts. */
  readonly blob: string;
}

/** The encoding is a row of fields, each after its length. The first is the type. */
export function fieldsOf(encoded: Buffer): Buffer[] {
  const fields: Buffer[] = [];
  for (let at = 0; at + 4 <= encoded.length;) {
    fields.push(encoded.subarray(at + 4, at += 4 + encoded.readUInt32BE(at)));
  }
  return fields;
}

export function publicKeyOf(encoded: Buffer): PublicKey {
  const type = fieldsOf(encoded)[0]?.toString("latin1").replace(/[^\w@.-]/g, "") ?? "";
  return { type, blob: encoded.toString("base64") };
}

/** As `ssh` shows it. */
export function fingerprint({ blob }: PublicKey): string {
  return `SHA256:${hash("sha256", Buffer.from(blob, "base64"), "base64").replace(/=+$/, "")}`;
}

/** Whether it is an RSA key of fewer bits than `RequiredRSASize` asks for. */
export function isTooShort({ type, blob }: PublicKey, requiredBits: string): boolean {
  if (type !== "ssh-rsa") return false;
  const modulus = fieldsOf(Buffer.from(blob, "base64"))[2]?.toString("hex");
  return BigInt(`0x0${modulus ?? ""}`).toString(2).length < (Number(requiredBits) || 1024);
}

/** The type of key that a signature algorithm works with. */
export const keyTypeOf = (algorithm: string): string => algorithm.replace(/^rsa-sha2-\d+$/, "ssh-rsa");
