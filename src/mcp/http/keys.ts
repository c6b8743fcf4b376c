/** The keys that open the HTTP transport. Each is a principal of its own, so a new key starts with no grants. */
import { sha256 } from "../../base/digest.ts";
import { Secrets } from "../../config/secrets.ts";
import type { Locations } from "../../config/settings.ts";
import { newSecret, sameSecret } from "../../policy/web_request.ts";

/** A tunnel has its own key, so that what is pasted into a web service never makes its holder local. */
const KINDS = ["http", "tunnel"] as const;
export type KeyKind = typeof KINDS[number];

export interface Holder {
  readonly kind: KeyKind;
  readonly principal: string;
}

const secretName = (kind: KeyKind): string => `${kind}:key`;

export class HttpKeys {
  readonly #secrets: Secrets;

  constructor(locations: Locations) {
    this.#secrets = new Secrets(locations);
  }

  /** The key, made now if there is none. */
  current(kind: KeyKind): string {
    return this.#secrets.get(secretName(kind)) || this.rotate(kind);
  }

  /** The old key stops working with the next request, in every running server. */
  rotate(kind: KeyKind): string {
    const key = `pmcp_${newSecret()}`;
    this.#secrets.set(secretName(kind), key);
    return key;
  }

  holderOf(offered: string): Holder | undefined {
    return this.#valid().find(({ key }) => sameSecret(offered, key))?.holder;
  }

  principals(): string[] {
    return this.#valid().map(({ holder }) => holder.principal);
  }

  #valid(): { key: string; holder: Holder }[] {
    const secrets = this.#secrets.all();
    return KINDS.flatMap((kind) => {
      const key = secrets[secretName(kind)];
      return key ? { key, holder: { kind, principal: `${kind}:${sha256(key).slice(0, 16)}` } } : [];
    });
  }
}

export const urlWithKey = (origin: string, key: string): string => `${origin}/mcp/${key}`;

/** For messages that may quote an address. */
export const withoutUrlKeys = (text: string): string => text.replace(/\/mcp\/\S+/g, "/mcp/<key>");
