/** `.zuar-portal/config.json`: which portal a folder works with. Also reads the other places that the setup names. */
import { existsSync, readdirSync } from "node:fs";
import { dirname, join } from "node:path";
import * as z from "zod";
import { asFailure, Failure, isMissing } from "../../../base/failure.ts";
import { decodeText } from "../../../base/text.ts";
import { isWithin } from "../../../platform/paths.ts";
import { OS } from "../../../platform/host.ts";
import { lstatIfExists, realPath } from "../../../platform/real_path.ts";

const MAX_BYTES = 10_000_000;

const text = z.string().trim().transform((value) => value || undefined).optional();
const toggle = z.boolean().optional();

/** The sets of tools that a project can switch off, with what each is for. */
export const SCOPE_SETS = {
  resources: "records of any kind",
  blocks: "building and placing blocks",
  data: "running queries and database modifications",
  users: "users, groups, permissions and API keys",
  config: "the portal's settings and credentials",
  vc: "the version history",
  upkeep: "checks and clean-up",
  design: "theme design",
} as const;

export type ScopeSet = keyof typeof SCOPE_SETS;

export const SCOPE_NAMES = Object.keys(SCOPE_SETS) as ScopeSet[];

const projectFile = z.looseObject({
  portal: z.looseObject({ url: text, apiKey: text, userId: text }).optional(),
  binding: z.looseObject({ url: text }).optional(),
  safety: z.looseObject({ readOnly: toggle, allowDataWrites: toggle, allowAdminWrites: toggle }).optional(),
  vc: z.looseObject({ dir: text, push: toggle, remote: text, remote_url: text, token: text, username: text })
    .optional(),
  tools: z.looseObject({
    disable: z.array(z.string().trim().toLowerCase().pipe(z.enum(SCOPE_NAMES))).optional(),
  }).optional(),
  browser: z.looseObject({ claudeInChrome: toggle }).optional(),
});

export type ProjectFile = z.output<typeof projectFile>;

export interface Project {
  readonly folder: string;
  readonly path: string;
  readonly file: ProjectFile;
}

export function projectPath(folder: string): string {
  return join(folder, ".zuar-portal", "config.json");
}

/** Reads a JSON file of the person's settings. No message quotes it, since it may hold a key. */
export function readSettingsFile<T>(path: string, schema: z.ZodType<T>): T | undefined {
  let parsed;
  try {
    const { isFile, size } = Deno.statSync(path);
    if (!isFile || size > MAX_BYTES) throw new Failure("config", `${path} is not a file of settings.`);
    parsed = schema.safeParse(JSON.parse(decodeText(Deno.readFileSync(path)) ?? ""));
  } catch (error) {
    if (isMissing(error)) return undefined;
    if (error instanceof SyntaxError) throw new Failure("config", `${path} is not valid JSON in UTF-8.`);
    throw asFailure(error, `read ${path}`);
  }
  if (parsed.success) return parsed.data;
  throw new Failure("config", `${path} is not valid:\n${z.prettifyError(parsed.error)}`);
}

export function readProject(folder: string): Project | undefined {
  const path = projectPath(folder);
  const file = readSettingsFile(path, projectFile);
  if (file === undefined) return undefined;
  // The search goes up through folders such as /tmp, where anyone can leave a file.
  if (![0, Deno.uid()].includes(Deno.statSync(path).uid)) {
    throw new Failure(
      "config",
      `${path} belongs to another user, so it is not used. Take it over or remove it.`,
    );
  }
  return { folder, path, file };
}

/** The nearest project from `folder` up. */
export function findProject(folder: string): Project | undefined {
  return readProject(folder) ?? (dirname(folder) === folder ? undefined : findProject(dirname(folder)));
}

export function savedAt(folder: string): number | undefined {
  return lstatIfExists(projectPath(folder))?.mtime?.getTime();
}

export function isReallyWithin(path: string, folder: string): boolean {
  return isWithin(realPath(path), realPath(folder), OS);
}

/** The real path of a folder that need not exist, and the names in it. */
export function readFolder(folder: string): { path: string; names: string[] } {
  return { path: realPath(folder), names: existsSync(folder) ? readdirSync(folder) : [] };
}
