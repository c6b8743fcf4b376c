/** Modules whose results cannot change after the build, replaced by those results. */
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { buildPage } from "../../src/console/page_build.ts";
import { magickWasm } from "../../src/files/read/magick_wasm.ts";
import { listing } from "../../src/gate/listing.ts";
import { GROUP_LOADERS, toolsOf } from "../../src/tools/catalogue.ts";
import { ROOT } from "./project.ts";

export async function precomputedModules(): Promise<Record<string, string>> {
  const groups = await Promise.all(Object.values(GROUP_LOADERS).map(async (load) => (await load()).group));
  // Group by group and by description too, since two groups may each have a tool of the same name.
  const listings = groups.flatMap((group) => [...toolsOf([group]).values()]).map((tool) => {
    const { name, description, ...rest } = listing(tool);
    return [`${name} ${description}`, JSON.stringify(rest)];
  });
  const wasm = gzipSync(magickWasm()).toString("base64");
  return {
    [join(ROOT, "src/files/read/magick_wasm.ts")]: `
      import { gunzipSync } from "node:zlib";
      export const magickWasm = () => gunzipSync(Uint8Array.fromBase64("${wasm}"));
    `,
    [join(ROOT, "src/console/page_build.ts")]: `export const buildPage = async () => (${
      JSON.stringify(await buildPage())
    });`,
    [join(ROOT, "src/gate/listing.ts")]: `
      const listings = ${JSON.stringify(Object.fromEntries(listings))};
      export const listing = ({ name, description }) =>
        ({ name, description, ...JSON.parse(listings[name + " " + description]) });
    `,
  };
}
