/** Verifies host keys against known_hosts files. */
import { Buffer } from "node:buffer";
import { hash } from "node:crypto";
import { attempting, Failure } from "../../base/failure.ts";
import type { OpenSsh } from "./openssh.ts";

interface KnownKey {
  readonly type: string;
  /** Base64, as in known_hosts. */
  readonly blob: string;
}

export interface KnownKeys {
  /** What known_hosts calls the host. */
  readonly name: string;
  readonly keys: readonly (KnownKey & { readonly file: string })[];
  /** For a port other than 22, the keys listed without a port. A match is accepted, and a mismatch is ignored. */
  readonly portless: readonly KnownKey[];
  readonly revoked: readonly KnownKey[];
}

/** A key that a host presented and no known_hosts file holds. */
export interface OfferedKey extends KnownKey {
  readonly name: string;
}

export class UnknownKey extends Error {
  constructor(readonly offered: OfferedKey) {
    super(`The key of ${offered.name} is not known.`);
  }
}

export async function knownKeys(
  { hostname, port, alias }: { hostname: string; port: number; alias: string },
  files: readonly string[],
  ssh: OpenSsh,
): Promise<KnownKeys> {
  const entriesFor = async (name: string) =>
    (await Promise.all(files.map(async (file) =>
      (await ssh.knownHostLines(name, file)).map((line) => {
        const fields = line.trim().split(/\s+/);
        const marker = line.startsWith("@") ? fields.shift() : undefined;
        return { marker, type: fields[1] ?? "", blob: fields[2] ?? "", file };
      })
    ))).flat();
  const onOtherPort = alias === "" && port !== 22;
  const name = (onOtherPort ? `[${hostname}]:${port}` : alias || hostname).toLowerCase();
  const [own, plain] = await Promise.all([
    entriesFor(name),
    onOtherPort ? entriesFor(hostname.toLowerCase()) : [],
  ]);
  return {
    name,
    keys: own.filter(({ marker }) => marker === undefined),
    portless: plain.filter(({ marker }) => marker === undefined),
    revoked: [...own, ...plain].filter(({ marker }) => marker === "@revoked"),
  };
}

/** As `ssh` shows it. */
export function fingerprint({ type, blob }: KnownKey): string {
  return `${type} SHA256:${hash("sha256", Buffer.from(blob, "base64"), "base64").replace(/=+$/, "")}`;
}

/** Why a key that a host presents cannot be trusted, or undefined if it can. */
export function hostKeyError(key: Buffer, known: KnownKeys): Failure | UnknownKey | undefined {
  const { name, keys, portless, revoked } = known;
  const offered = {
    name,
    type: key.toString("latin1", 4, 4 + key.readUInt32BE(0)).replace(/[^\w-]/g, ""),
    blob: key.toString("base64"),
  };
  const isIn = (list: readonly KnownKey[]) => list.some(({ blob }) => blob === offered.blob);
  if (isIn(revoked)) {
    return new Failure("refused", `The key of ${name} (${fingerprint(offered)}) is revoked.`);
  }
  if (keys.length === 0) return isIn(portless) ? undefined : new UnknownKey(offered);
  if (isIn(keys)) return undefined;
  const files = [...new Set(keys.map(({ file }) => file))].join(" and ");
  return new Failure(
    "refused",
    `The host key of ${name} has changed, to ${fingerprint(offered)}. Someone may be intercepting the ` +
      `connection, so it was refused. If the change is expected, the person can remove the old key from ${files} ` +
      "with ssh-keygen -R.",
  );
}

export function rememberKey({ name, type, blob }: OfferedKey, file: string): void {
  attempting(
    `write ${file}`,
    () => Deno.writeTextFileSync(file, `${name} ${type} ${blob}\n`, { append: true, mode: 0o600 }),
  );
}
