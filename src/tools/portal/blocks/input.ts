/** The arguments that describe a block, and the fields that they stand for. */
import { delimiter, dirname } from "node:path";
import * as z from "zod";
import { Failure } from "../../../base/failure.ts";
import { filterKeys, type JsonObject, valueAt } from "../../../base/json.ts";
import type { Call } from "../../../gate/call.ts";
import type { Effect } from "../../../gate/effect.ts";
import { absolutePath } from "../../../platform/paths.ts";
import type { CheckedPath } from "../../../policy/paths.ts";
import { readsInProject } from "../connection/portal.ts";
import { findProject, isReallyWithin } from "../connection/project.ts";
import { bindingRefusal, variable } from "../connection/setup.ts";
import { jsonObject } from "../records/arguments.ts";

/** A model may send one stylesheet, or the list as JSON text. */
function asList(css: unknown): unknown {
  if (typeof css !== "string") return css;
  try {
    return z.array(z.string()).parse(JSON.parse(css));
  } catch {
    return [css];
  }
}

export const blockInput = {
  name: z.string().optional(),
  type: z.enum(["html"]).optional(),
  json_data: jsonObject.optional().describe("{html: markup and script, isolated}"),
  css: z.preprocess(asList, z.array(z.string())).optional(),
  html_file: z.string().optional().describe("Takes the place of json_data.html."),
  css_file: z.string().optional(),
  ui_queries: z.array(jsonObject).optional().describe("[{query_id, page_size}]"),
  tags: z.array(z.string()).optional(),
  access: jsonObject.optional().describe("{groups: names}"),
};

type BlockArguments = z.output<z.ZodObject<typeof blockInput>>;

interface Files<T> {
  readonly html: T | undefined;
  readonly css: T | undefined;
}

export function readsCode({ html_file, css_file }: BlockArguments): Files<Effect<CheckedPath>> {
  const effect = (path: string | undefined) => path === undefined ? undefined : readsInProject(path);
  return { html: effect(html_file), css: effect(css_file) };
}

/** `origin` is the portal that the code is meant for, if any. */
async function codeIn(call: Call, path: CheckedPath, origin: string | undefined): Promise<string[]> {
  const { host } = call.server.settings;
  const roots = variable(host, "PORTAL_FILE_ROOTS")?.split(delimiter).filter(Boolean);
  if (roots?.every((root) => !isReallyWithin(path, absolutePath(root, host, Deno.cwd())))) {
    throw new Failure("refused", `Access denied: ${path}: it is outside PORTAL_FILE_ROOTS.`);
  }
  const refusal = origin && bindingRefusal(findProject(dirname(path)), origin);
  if (refusal) throw new Failure("refused", `${path} belongs to another portal: ${refusal}`);
  return [(await call.job("read.wholeText", { path })).replaceAll("\r\n", "\n")];
}

export function binding(entry: JsonObject): JsonObject {
  return {
    enabled: true,
    page_size: null,
    filter_strategy: { type: "blacklist", value: [] },
    ...entry,
  };
}

export async function blockFields(
  call: Call,
  { files, args, origin }: { files: Files<CheckedPath>; args: BlockArguments; origin?: string },
): Promise<JsonObject> {
  if (files.html && valueAt(args.json_data, "html") !== undefined) {
    throw new Failure("input", "Give html_file or json_data.html, not both.");
  }
  if (files.css && args.css) throw new Failure("input", "Give css_file or css, not both.");
  const { name, type, tags, access } = args;
  const fields = {
    name,
    type,
    tags,
    access,
    json_data: files.html
      ? { ...args.json_data, html: await codeIn(call, files.html, origin) }
      : args.json_data,
    css: files.css ? await codeIn(call, files.css, origin) : args.css,
    ui_queries: args.ui_queries?.map(binding),
  };
  return filterKeys(fields, (_, value) => value !== undefined);
}
