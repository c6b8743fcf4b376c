/** Builds the page from its sources. The release build runs this once, and embeds the result in its place. */
import { fileURLToPath } from "node:url";
import { Failure } from "../base/failure.ts";

/** By URL path. */
export type PageFiles = Readonly<
  Record<string, { readonly type: string; readonly text: string } | undefined>
>;

const source = (name: string): string => fileURLToPath(new URL(`./page/${name}`, import.meta.url));

export async function buildPage(): Promise<PageFiles> {
  const copied = (name: string, type: string) => ({ type, text: Deno.readTextFileSync(source(name)) });
  return {
    "/": copied("index.html", "text/html"),
    "/style.css": copied("style.css", "text/css"),
    "/icon.svg": copied("icon.svg", "image/svg+xml"),
    "/main.js": { type: "text/javascript", text: await bundledScript() },
  };
}

async function bundledScript(): Promise<string> {
  const args = ["bundle", "--quiet", "--platform=browser", "--minify", "main.tsx"];
  // The first run downloads esbuild, perhaps through a proxy that only the system's certificates vouch for.
  const options = { args, cwd: source(""), env: { DENO_TLS_CA_STORE: "mozilla,system" } };
  const { success, stdout, stderr } = await new Deno.Command(Deno.execPath(), options).output();
  const output = new TextDecoder().decode(success ? stdout : stderr);
  if (!success) throw new Failure("internal", `The console's page does not build: ${output}`);
  return output;
}
