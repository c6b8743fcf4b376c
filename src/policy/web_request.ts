/** The checks that every server of ours on a loopback port makes, since any web page can reach one. */
import { randomBytes, timingSafeEqual } from "node:crypto";
import { sha256 } from "../base/digest.ts";

export interface Audience {
  /** Values of the Host header, in lower case, such as `127.0.0.1:3778`. */
  readonly hosts: readonly string[];
  /** Values of the Origin header, such as `http://127.0.0.1:3778`. A request without one is not from a page. */
  readonly origins: readonly string[];
}

/** The server's own names, and no page but its own: another local port is another site. */
export function loopbackAudience(port: number): Audience {
  const urls = ["127.0.0.1", "localhost"].map((name) => new URL(`http://${name}:${port}`));
  return { hosts: urls.map((url) => url.host), origins: urls.map((url) => url.origin) };
}

/** Which header shows a request to be meant for, or sent by, someone else. A rebound DNS name fails on Host. */
export function foreignHeader(headers: Headers, audience: Audience): "Host" | "Origin" | undefined {
  if (!audience.hosts.includes(headers.get("host")?.toLowerCase() ?? "")) return "Host";
  const origin = headers.get("origin");
  return origin === null || audience.origins.includes(origin) ? undefined : "Origin";
}

/** 256 random bits that are safe in a URL and in a header. */
export function newSecret(): string {
  return randomBytes(32).toString("hex");
}

/** Takes the same time wherever the two differ, and whatever their lengths. */
export function sameSecret(offered: string, secret: string): boolean {
  const digest = (text: string) => new TextEncoder().encode(sha256(text));
  return timingSafeEqual(digest(offered), digest(secret));
}
