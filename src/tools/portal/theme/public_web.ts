/** Fetches a page from the public internet, and from nowhere else. */
import { Buffer } from "node:buffer";
import { lookup } from "node:dns/promises";
import * as http from "node:http";
import * as https from "node:https";
import ipaddr from "ipaddr.js";
import { Failure } from "../../../base/failure.ts";

const MAX_REDIRECTS = 4;
const MAX_BYTES = 1024 * 1024;

export interface Page {
  readonly status: number;
  readonly location?: string;
  readonly text: string;
}

export interface Network {
  resolve(host: string): Promise<readonly string[]>;
  /** Connects to `address` itself: a second look-up could give another answer than the one that was checked. */
  get(url: URL, address: string, signal: AbortSignal): Promise<Page>;
}

export const NETWORK: Network = {
  resolve: async (host) =>
    (await lookup(host, { all: true, order: "ipv4first" })).map(({ address }) => address),
  async get(url, address, signal) {
    const response = await new Promise<http.IncomingMessage>((resolve, reject) => {
      const options = {
        host: address,
        port: url.port || undefined,
        path: url.pathname + url.search,
        servername: ipaddr.isValid(hostOf(url)) ? undefined : url.hostname,
        headers: { Host: url.host, Accept: "text/html, text/css", "User-Agent": "personal-mcp" },
        agent: false,
        signal,
      };
      (url.protocol === "https:" ? https : http).get(options, resolve).on("error", reject);
    });
    const chunks: Buffer[] = [];
    let bytes = 0;
    for await (const chunk of response) {
      chunks.push(chunk);
      if ((bytes += chunk.length) >= MAX_BYTES) break;
    }
    // Only colours are read from it, and those are ASCII in any encoding that the web uses.
    return {
      status: response.statusCode ?? 0,
      location: response.headers.location,
      text: Buffer.concat(chunks).toString("latin1"),
    };
  },
};

function hostOf(url: URL): string {
  return url.hostname.replace(/^\[|\]$/g, "");
}

function isPublic(address: string): boolean {
  if (!ipaddr.isValid(address)) return false;
  const parsed = ipaddr.process(address);
  return parsed.range() === "unicast" &&
    (parsed.kind() === "ipv4" || parsed.match(ipaddr.parseCIDR("2000::/3")));
}

/** The page and where it turned out to be. Every hop is checked anew. */
export async function fetchPublic(
  start: URL,
  network: Network,
  signal: AbortSignal,
): Promise<{ url: URL; text: string }> {
  for (let url = start, hops = 0; hops <= MAX_REDIRECTS; hops++) {
    if (!/^https?:$/.test(url.protocol) || url.port || url.username || url.password) {
      throw new Failure(
        "refused",
        "Only http and https addresses on their usual ports, with no login, are fetched.",
      );
    }
    const host = hostOf(url);
    const addresses = ipaddr.isValid(host) ? [host] : await network.resolve(host);
    if (addresses[0] === undefined || !addresses.every(isPublic)) {
      throw new Failure("refused", `${host} is not a public address, so it was not fetched.`);
    }
    const { status, location, text } = await network.get(url, addresses[0], signal);
    if (status >= 200 && status < 300) return { url, text };
    const next = status < 400 && location !== undefined ? URL.parse(location, url) : null;
    if (next === null) throw new Failure("system", `${host} answered with ${status}.`);
    url = next;
  }
  throw new Failure("system", `${start.host} redirects more than ${MAX_REDIRECTS} times.`);
}
