/** The page's only way to its server. */
import { type Api, type Entry, type Input, KEY_HEADER, type Output, type Route } from "../protocol.ts";

/** The server does not know this browser. */
export class NotAdmitted extends Error {}

/** The server did not answer. */
export class Unreachable extends Error {}

async function post<T>(name: string, body: unknown): Promise<T> {
  const response = await fetch(`/api/${name}`, {
    method: "POST",
    headers: { "content-type": "application/json", [KEY_HEADER]: localStorage.getItem("key") ?? "" },
    body: JSON.stringify(body),
  }).catch(() => {
    throw new Unreachable("The console does not answer.");
  });
  const reply = await response.json();
  if (response.ok) return reply;
  throw new (response.status === 401 ? NotAdmitted : Error)(reply.problem);
}

export function ask<Name extends keyof Api>(name: Name, input: Input<Name>): Promise<Output<Name>> {
  return post(name, input);
}

/** Exchanges a one-time link for this browser's admission, and says where the link leads. */
export async function enter(token: string): Promise<Route> {
  const { key, route } = await post<Entry>("enter", { token });
  localStorage.setItem("key", key);
  return route;
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
