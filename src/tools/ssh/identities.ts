/** Loads the keys to log in with. They are used only to sign the host's challenge. */
import { Buffer } from "node:buffer";
// @ts-types="./ssh2.d.ts"
import ssh2, { type Agent, type AuthMethod, type ParsedKey } from "ssh2";
import { errorCode, isMissing } from "../../base/failure.ts";
import type { Hop } from "./route.ts";

export interface Identities {
  readonly methods: AuthMethod[];
  /** What was tried or could not be used, for the message if the host accepts none. */
  readonly remarks: string[];
}

/** Undefined if there is no such file. */
function keyIn(file: string): ParsedKey | Error | undefined {
  try {
    return ssh2.utils.parseKey(Buffer.from(Deno.readFileSync(file)));
  } catch (error) {
    return isMissing(error) ? undefined : new Error(errorCode(error));
  }
}

const isKey = (key: ParsedKey | Error | undefined): key is ParsedKey =>
  key !== undefined && !(key instanceof Error);
const sameKey = (a: ParsedKey, b: ParsedKey): boolean => a.getPublicSSH().equals(b.getPublicSSH());

function keysOf(agent: Agent): Promise<ParsedKey[] | undefined> {
  return new Promise((resolve) => agent.getIdentities((error, keys) => resolve(error ? undefined : keys)));
}

/** In OpenSSH's order: the agent's keys that the config names, its other keys, then the files. */
export async function identitiesFor(
  { user: username, identityFiles, identitiesOnly, agent: socket }: Hop,
): Promise<Identities> {
  const files = identityFiles.map((file) => ({ file, key: keyIn(file) }));
  const named = files.flatMap(({ file, key }) => [key, keyIn(`${file}.pub`)]).filter(isKey);
  const methods: AuthMethod[] = [{ type: "none", username }];
  const remarks: string[] = [];

  const agent = socket === undefined ? undefined : ssh2.createAgent(socket);
  const held = agent && await keysOf(agent);
  const preferred = held?.filter((key) => named.some((other) => sameKey(key, other))) ?? [];
  const offered = identitiesOnly ? preferred : [...new Set([...preferred, ...held ?? []])];
  remarks.push(
    held ? `${offered.length} of the agent's ${held.length} keys applied` : "no agent was reachable",
  );
  if (agent && offered.length > 0) {
    agent.getIdentities = (done) => done(undefined, offered);
    methods.push({ type: "agent", username, agent });
  }

  for (const { file, key } of files) {
    if (key instanceof Error) {
      remarks.push(
        `${file} ${/passphrase/i.test(key.message) ? "has a passphrase" : "could not be read as a key"}`,
      );
    } else if (key?.isPrivateKey() && !offered.some((other) => sameKey(key, other))) {
      remarks.push(`${file} was refused`);
      methods.push({ type: "publickey", username, key });
    }
  }
  return { methods, remarks };
}
