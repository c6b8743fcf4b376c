/** The presets, the config and the stored keys, put together. */
import { Failure } from "../../base/failure.ts";
import { Secrets } from "../../config/secrets.ts";
import type { Settings } from "../../config/settings.ts";
import { PRESETS } from "./presets.ts";

export interface Model {
  readonly id: string;
  readonly context_window?: number;
  readonly max_tokens?: number;
  readonly tools?: boolean;
  readonly images?: boolean;
}

export interface Provider {
  readonly id: string;
  readonly name: string;
  readonly base_url: string;
  readonly needs_key: boolean;
  readonly key: string | undefined;
  readonly max_tokens_field: "max_tokens" | "max_completion_tokens";
  readonly default_max_tokens?: number;
  readonly warning?: string;
  readonly send_reasoning: boolean;
  readonly stall_seconds: number;
  readonly models: readonly Model[];
}

const secretName = (id: string): string => `provider:${id}`;

export function providersOf({ config, locations }: Settings): Provider[] {
  const secrets = new Secrets(locations).all();
  return Object.keys({ ...PRESETS, ...config.tasks.providers }).map((id) => ({
    id,
    name: id,
    base_url: "",
    needs_key: false,
    max_tokens_field: "max_tokens",
    send_reasoning: true,
    stall_seconds: 120,
    models: [],
    ...PRESETS[id],
    ...config.tasks.providers[id],
    key: secrets[secretName(id)],
  }));
}

export function providerNamed(settings: Settings, id: string): Provider {
  const providers = providersOf(settings);
  const provider = providers.find((known) => known.id === id.toLowerCase());
  if (provider) return provider;
  throw new Failure(
    "input",
    `Unknown provider "${id}". Use one of: ${providers.map(({ id }) => id).join(", ")}.`,
  );
}

/** What the person must do before a request can be sent. */
export function problemWith({ id, name, base_url, needs_key, key }: Provider): string | undefined {
  const setting = `tasks.providers.${id}.base_url`;
  const [blank] = base_url.match(/\{\w+\}/) ?? [];
  if (blank) return `Set ${setting} to the address with your own value in place of ${blank}.`;
  const url = URL.parse(base_url);
  if (!url || !/^https?:$/.test(url.protocol)) return `Set ${setting} to an http or https address.`;
  if (url.username || url.password) return `Take the credentials out of ${setting}, and store them as a key.`;
  if (needs_key && key === undefined) {
    return `${name} has no key. The person can add one in the console, or with: personal-mcp keys set ${id}`;
  }
  return undefined;
}

export function requireUsable(provider: Provider): Provider {
  const problem = problemWith(provider);
  if (problem !== undefined) throw new Failure("config", problem);
  return provider;
}

/** Takes provider ids with their keys as pasted. `undefined` removes a key. */
export function storeKeys(
  settings: Settings,
  keys: readonly (readonly [string, string | undefined])[],
): void {
  const [bad] = keys.find(([, key]) => key !== undefined && !/^[\x21-\x7e]{1,4096}$/.test(key.trim())) ?? [];
  if (bad !== undefined) {
    throw new Failure(
      "input",
      `The key for ${bad} must be one word of ASCII characters. Nothing was stored.`,
    );
  }
  for (const [id, key] of keys) new Secrets(settings.locations).set(secretName(id), key?.trim());
}

/** Providers quote a key in their errors, in forms that the redactor need not know. */
export function withoutKey(text: string, { key }: Provider): string {
  // A stand-in such as "x", given to a server that ignores it, would garble ordinary words.
  return key === undefined || key.length < 8 ? text : text.replaceAll(key, "[key]");
}
