import * as z from "zod";
import { Effect } from "../../../gate/effect.ts";
import { defineTool, jsonOutput } from "../../../gate/tool.ts";
import { Failure } from "../../../platform/failure.ts";
import { choices } from "./choices.ts";

/** Only the site is kept: a path or query would let a read-only tool carry data out. */
const visits = (website: string): Effect<URL> =>
  new Effect("remote", () => {
    const url = URL.parse(website.includes("://") ? website : `https://${website}`);
    if (url === null || !/^https?:$/.test(url.protocol)) {
      throw new Failure("input", "website must be like https://example.com.");
    }
    return new URL(url.origin);
  });

const synthesizeTheme = defineTool({
  name: "synthesize_theme",
  description:
    "Works out a portal theme from a few choices and returns the call that creates it. Writes nothing.",
  manual:
    "`website` suggests colours from a site's home page and stylesheets, which must be on public addresses.",
  impact: "read",
  openWorld: true,
  input: {
    name: z.string().trim().min(1).default("New theme"),
    primary: z.string().trim().optional().describe("A CSS colour."),
    accent: z.string().trim().optional(),
    website: z.string().trim().optional().describe("A brand's site to take colours from."),
    ...choices,
  },
  effects: ({ website }) => website ? visits(website) : undefined,
  async run(site, args, call) {
    const [{ themeTokens }, { brandColours }, { NETWORK }] = await Promise.all([
      import("./tokens.ts"),
      import("./brand.ts"),
      import("./public_web.ts"),
    ]);
    const suggested = site && await brandColours(site, NETWORK, call.signal);
    if (suggested?.length === 0) call.note("The site shows no brand colour.");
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
});

export const themeTools = [synthesizeTheme];
