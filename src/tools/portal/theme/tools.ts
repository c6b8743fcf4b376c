import * as z from "zod";
import { Failure } from "../../../base/failure.ts";
import type { Call } from "../../../gate/call.ts";
import { Effect } from "../../../gate/effect.ts";
import { defineTool, jsonOutput } from "../../../gate/tool.ts";
import { choices } from "./choices.ts";

/** Keeps only the URL's origin, since that is what the person approves. */
const visits = (website: string): Effect<URL> =>
  new Effect("remote", () => {
    const url = URL.parse(website.includes("://") ? website : `https://${website}`);
    if (url === null || !/^https?:$/.test(url.protocol) || url.port) {
      throw new Failure("input", "website must be like https://example.com, with no port.");
    }
    return new URL(url.origin);
  });

async function coloursOf(site: URL, call: Call): Promise<string[]> {
  const [{ brandColours }, { NETWORK }] = await Promise.all([
    import("./brand.ts"),
    import("./public_web.ts"),
  ]);
  const colours = await brandColours(site, NETWORK, call.signal);
  if (colours.length === 0) call.note("The site shows no brand colour.");
  return colours;
}

const synthesizeTheme = defineTool({
  name: "synthesize_theme",
  description:
    "Works out a portal theme from a few choices and returns the call that creates it. Writes nothing.",
  manual:
    "`website` suggests colours from a site's home page and stylesheets, which must be on public addresses. " +
    "That needs approval each time, since even a host's name can carry data out. Without it, nobody is asked.",
  impact: "add",
  openWorld: true,
  input: {
    name: z.string().trim().min(1).default("New theme"),
    primary: z.string().trim().optional().describe("A CSS colour."),
    accent: z.string().trim().optional(),
    website: z.string().trim().optional().describe("A brand's site to take colours from."),
    ...choices,
  },
  effects: ({ website }) => website ? visits(website) : undefined,
  async plan(site, args, call) {
    const { themeTokens } = await import("./tokens.ts");
    // A choice that is not valid fails here, before the person is asked.
    themeTokens(args);
    return {
      preview: site
        ? {
          title: `Look at ${site.origin} for its colours`,
          details: ["Fetches its home page and stylesheets"],
        }
        : { title: "Work out a theme" },
      approval: site && { operation: "connect", resources: [site.origin], basis: site.origin },
      async apply() {
        const suggested = site && await coloursOf(site, call);
        const tokens = themeTokens({
          ...args,
          primary: args.primary ?? suggested?.[0],
          accent: args.accent ?? suggested?.[1],
        });
        const body = { name: args.name, json_data: { customProperties: tokens, css: [] } };
        return jsonOutput({
          suggested_colors: suggested,
          tokens,
          create_with: { tool: "create_resource", arguments: { resource: "theme", body } },
        });
      },
    };
  },
});

export const themeTools = [synthesizeTheme];
