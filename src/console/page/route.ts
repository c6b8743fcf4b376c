/** The place in the page is kept in the address, so that reloading and going back work. */
import { useEffect, useState } from "preact/hooks";
import type { Route } from "../protocol.ts";

export function addressOf({ view, ...parameters }: Route): string {
  const query = new URLSearchParams(parameters as Record<string, string>).toString();
  return `#/${view}${query && `?${query}`}`;
}

function currentRoute(): Route {
  const [, view, query] = /^#\/(\w+)\??(.*)$/.exec(location.hash) ?? [];
  const { ticket, form, parameter } = Object.fromEntries(new URLSearchParams(query));
  if (view === "history" || view === "activity") return { view };
  return view === "settings" ? { view, form, parameter } : { view: "approvals", ticket };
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
