import { render } from "preact";
import { App } from "./app.tsx";
import { enter, messageOf } from "./client.ts";
import { addressOf } from "./route.ts";

const hasLink = (): boolean => /^#[^/]/.test(location.hash);

/** Uses up the link in the address, if there is one. Returns why it did not work. */
async function followLink(): Promise<string | undefined> {
  if (!hasLink()) return undefined;
  const token = location.hash.slice(1);
  history.replaceState(null, "", "/");
  try {
    history.replaceState(null, "", addressOf(await enter(token)));
    return undefined;
  } catch (error) {
    return messageOf(error);
  }
}

// Pasting a new link into this tab changes only the fragment, which loads nothing by itself.
addEventListener("hashchange", () => hasLink() && location.reload());
render(<App refusal={await followLink()} />, document.body);
