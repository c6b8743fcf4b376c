/**
 * Who may use the console. A one-time link is exchanged for two things, and a request needs both: a cookie, which no
 * script can read, and a key, which the page keeps for its own origin. The cookie alone would not do:
 * browsers send it to every port of 127.0.0.1, and so to any development server that a command has started.
 */
import { newSecret, sameSecret } from "../policy/web_request.ts";
import { type Entry, KEY_HEADER, type Route } from "./protocol.ts";

export const LINK_MINUTES = 10;

interface Link {
  readonly token: string;
  readonly route: Route;
  readonly expiresAt: number;
  readonly onUse: (() => void) | undefined;
}

export class Access {
  readonly #cookie: string;
  readonly #key = newSecret();
  readonly #links = new Set<Link>();

  constructor(port: number) {
    this.#cookie = `console_${port}=${newSecret()}`;
  }

  get setCookieHeader(): string {
    return `${this.#cookie}; Path=/api; HttpOnly; SameSite=Strict`;
  }

  /** A token that can be exchanged once. Its prefix lets the redactor recognise it wherever it is pasted. */
  invite(route: Route, onUse?: () => void): string {
    const token = `pmcl_${newSecret()}`;
    this.#links.add({ token, route, expiresAt: Date.now() + LINK_MINUTES * 60_000, onUse });
    return token;
  }

  exchange(token: string, now = Date.now()): Entry | undefined {
    const link = this.#links.values().find((link) => sameSecret(token, link.token));
    if (link === undefined) return undefined;
    this.#links.delete(link);
    link.onUse?.();
    return now < link.expiresAt ? { key: this.#key, route: link.route } : undefined;
  }

  admits(headers: Headers): boolean {
    const cookies = headers.get("cookie")?.split(/;\s*/) ?? [];
    return sameSecret(headers.get(KEY_HEADER) ?? "", this.#key) &&
      cookies.some((cookie) => sameSecret(cookie, this.#cookie));
  }
}
