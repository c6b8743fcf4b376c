/** The place in the page is kept in the address, so that reloading and going back work. */
import { useEffect, useState } from "preact/hooks";
import type { Route } from "../protocol.ts";

export function addressOf({ view, ...parameters }: Route): string {
  const given = Object.entries(parameters as Record<string, string>).filter(([, value]) => value);
  const query = new URLSearchParams(given).toString();
  return `#/${view}${query && `?${query}`}`;
}

function currentRoute(): Route {
  const [, view, query] = /^#\/(\w+)\??(.*)$/.exec(location.hash) ?? [];
  const known = view === "history" || view === "activity" || view === "settings" ? view : "approvals";
  return { ...Object.fromEntries(new URLSearchParams(query)), view: known };
}

/** Changes a view's filters, without adding a step to the browser's history. */
export function refine(filters: Readonly<Record<string, string | undefined>>): void {
  location.replace(addressOf({ ...currentRoute(), ...filters }));
}

export function useRoute(): Route {
  const [route, setRoute] = useState(currentRoute);
  useEffect(() => {
    const follow = () => setRoute(currentRoute());
    addEventListener("hashchange", follow);
    return () => removeEventListener("hashchange", follow);
  }, []);
  return route;
}
