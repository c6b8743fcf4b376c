/** Loads the keys to log in with. They are used only to sign the host's challenge. */
import { Buffer } from "node:buffer";
import { existsSync } from "node:fs";
// @ts-types="./ssh2.d.ts"
import ssh2, { type Agent, type AuthMethod, type ParsedKey } from "ssh2";
import { isMissing } from "../../base/failure.ts";
import { OS } from "../../platform/host.ts";
import { type Options, unusedLogins } from "./options.ts";
import { parseKey } from "./private_key.ts";
import { isTooShort, keyTypeOf, publicKeyOf } from "./public_key.ts";
import type { Hop } from "./route.ts";

export interface Identities {
  readonly methods: AuthMethod[];
  /** What was tried or could not be used, for the message if the host accepts none. */
  readonly remarks: string[];
}

/** Undefined if there is no such file. An error's message completes "FILE …". */
function keyIn(file: string): ParsedKey | Error | undefined {
  const unreadable = new Error("could not be read as a key (a FIDO key is not supported)");
  try {
    const key = parseKey(Buffer.from(Deno.readFileSync(file)));
    if (key instanceof Error) {
      return /passphrase/i.test(key.message) ? new Error("has a passphrase") : unreadable;
    }
    const { mode, uid } = Deno.statSync(file);
    const isExposed = OS !== "windows" && key.isPrivateKey() && uid === Deno.uid() &&
      ((mode ?? 0) & 0o077) !== 0;
    return isExposed ? new Error("is open to other users, so ssh ignores it too (chmod 600)") : key;
  } catch (error) {
    return isMissing(error) ? undefined : unreadable;
  }
}

/** The option that forbids logging in with a key, if one does. */
function ruledOutBy(key: ParsedKey, options: Options): string | undefined {
  // It had another name before OpenSSH 8.5.
  const accepted = [...options.list("PubkeyAcceptedAlgorithms"), ...options.list("PubkeyAcceptedKeyTypes")];
  if (accepted.length > 0 && !accepted.map(keyTypeOf).includes(key.type)) return "PubkeyAcceptedAlgorithms";
  return isTooShort(publicKeyOf(key.getPublicSSH()), options.get("RequiredRSASize"))
    ? "RequiredRSASize"
    : undefined;
}

const isKey = (key: ParsedKey | Error | undefined): key is ParsedKey =>
  key !== undefined && !(key instanceof Error);
const sameKey = (a: ParsedKey, b: ParsedKey): boolean => a.getPublicSSH().equals(b.getPublicSSH());

function keysOf(agent: Agent): Promise<ParsedKey[] | undefined> {
  return new Promise((resolve) => agent.getIdentities((error, keys) => resolve(error ? undefined : keys)));
}

/** In OpenSSH's order: the agent's keys that the config names, its other keys, then the files. */
export async function identitiesFor(
  { user: username, identityFiles, options, agent: socket }: Hop,
): Promise<Identities> {
  const files = identityFiles.map((file) => ({ file, key: keyIn(file) }));
  const named = files.flatMap(({ file, key }) => [key, keyIn(`${file}.pub`)]).filter(isKey);
  const methods: AuthMethod[] = [{ type: "none", username }];
  const remarks: string[] = [];

  const agent = socket === undefined ? undefined : ssh2.createAgent(socket);
  const held = agent && await keysOf(agent);
  const preferred = held?.filter((key) => named.some((other) => sameKey(key, other))) ?? [];
  const offered = (options.isOn("IdentitiesOnly") ? preferred : [...new Set([...preferred, ...held ?? []])])
    .filter((key) => ruledOutBy(key, options) === undefined);
  remarks.push(
    held ? `${offered.length} of the agent's ${held.length} keys applied` : "no agent was reachable",
  );
  if (agent && offered.length > 0) {
    agent.getIdentities = (done) => done(undefined, offered);
    methods.push({ type: "agent", username, agent });
  }

  for (const { file, key } of files) {
    if (existsSync(`${file}-cert.pub`)) {
      remarks.push(`${file}-cert.pub is a certificate, which is not supported`);
    }
    if (key instanceof Error) remarks.push(`${file} ${key.message}`);
    else if (key?.isPrivateKey() && !offered.some((other) => sameKey(key, other))) {
      const option = ruledOutBy(key, options);
      remarks.push(`${file} ${option ? `is ruled out by ${option}` : "was refused"}`);
      if (!option) methods.push({ type: "publickey", username, key });
    }
  }
  remarks.push(...unusedLogins(options).map((option) => `${option} is not supported`));
  return { methods, remarks };
}
