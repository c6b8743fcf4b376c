/** Reads a key file in any format that ssh-keygen writes. */
import { Buffer } from "node:buffer";
import { createPrivateKey, type KeyObject, sign } from "node:crypto";
// @ts-types="./ssh2.d.ts"
import ssh2, { type ParsedKey } from "ssh2";
import { fieldsOf } from "./public_key.ts";

/** For each curve, its name in SSH and the hash that signs with it (RFC 5656). */
const CURVES: Readonly<Record<string, { name: string; hash: string }>> = {
  "P-256": { name: "nistp256", hash: "sha256" },
  "P-384": { name: "nistp384", hash: "sha384" },
  "P-521": { name: "nistp521", hash: "sha512" },
};

/** A public key file gives a key that cannot sign. */
export function parseKey(file: Buffer): ParsedKey | Error {
  const text = file.toString().trim();
  if (/^-----BEGIN ENCRYPTED |^Proc-Type: 4,ENCRYPTED/m.test(text)) return new Error("It has a passphrase.");
  if (/^-----BEGIN (EC )?PRIVATE KEY/m.test(text)) return signingWith(createPrivateKey(text));
  const key = ssh2.utils.parseKey(file);
  const isEcdsa = !(key instanceof Error) && key.isPrivateKey() && key.type.startsWith("ecdsa-");
  return isEcdsa ? signingWith(withFixedWidthScalar(key)) : key;
}

/** OpenSSH stores the scalar as a signed number of any width. ssh2 passes that on, and Deno rejects it. */
function withFixedWidthScalar(key: ParsedKey): KeyObject {
  const der = Buffer.from(key.getPrivatePEM().replace(/-----.*-----/g, ""), "base64");
  // RFC 5915: the version, 1, and then the scalar as an octet string.
  const at = der.indexOf(Buffer.of(2, 1, 1, 4)) + 4;
  const scalar = der.subarray(at + 1, at + 1 + der.readUInt8(at));
  const point = fieldsOf(key.getPublicSSH())[2]?.subarray(1) ?? Buffer.of();
  const width = point.length / 2;
  const jwk = {
    kty: "EC",
    crv: `P-${key.type.slice(-3)}`,
    x: point.subarray(0, width).toString("base64url"),
    y: point.subarray(width).toString("base64url"),
    d: Buffer.concat([Buffer.alloc(width), scalar]).subarray(-width).toString("base64url"),
  };
  return createPrivateKey({ key: jwk, format: "jwk" });
}

function signingWith(key: KeyObject): ParsedKey | Error {
  if (key.asymmetricKeyType === "rsa") {
    return ssh2.utils.parseKey(Buffer.from(key.export({ type: "pkcs1", format: "pem" })));
  }
  const { crv = "", x = "", y = "" } = key.export({ format: "jwk" });
  const curve = CURVES[crv];
  const [first, second] = [Buffer.from(x, "base64url"), Buffer.from(y, "base64url")];
  const fields = curve
    ? [`ecdsa-sha2-${curve.name}`, curve.name, Buffer.concat([Buffer.of(4), first, second])]
    : [`ssh-${crv.toLowerCase()}`, first];
  const parsed = ssh2.utils.parseKey(Buffer.concat(fields.map((field) => withLength(Buffer.from(field)))));
  return parsed instanceof Error ? parsed : Object.assign(parsed, {
    isPrivateKey: () => true,
    sign: (data: Buffer) => sign(curve?.hash ?? null, data, key),
  });
}

function withLength(field: Buffer): Buffer {
  const length = Buffer.alloc(4);
  length.writeUInt32BE(field.length);
  return Buffer.concat([length, field]);
}
