/** `.zuar-portal/config.json`: which portal a folder works with. */
import { dirname, join } from "node:path";
import * as z from "zod";
import { asFailure, Failure, isMissing } from "../../../platform/failure.ts";
import { writeOwnFile } from "../../../platform/own_files.ts";
import { realPath } from "../../../platform/real_path.ts";
import { decodeText } from "../../../platform/text.ts";

const text = z.string().trim().transform((value) => value || undefined).optional();
const toggle = z.boolean().optional();

const projectFile = z.looseObject({
  portal: z.looseObject({ url: text, apiKey: text, userId: text }).optional(),
  binding: z.looseObject({ url: text }).optional(),
  safety: z.looseObject({ readOnly: toggle, allowDataWrites: toggle, allowAdminWrites: toggle }).optional(),
  vc: z.looseObject({ dir: text, push: toggle, remote: text, remote_url: text, token: text, username: text })
    .optional(),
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
  return file && { folder, path, file };
}

/** The nearest project from `folder` up. */
export function findProject(folder: string): Project | undefined {
  return readProject(folder) ?? (dirname(folder) === folder ? undefined : findProject(dirname(folder)));
}

export function writeProject(folder: string, file: ProjectFile): void {
  const path = projectPath(folder);
  if (realPath(path) !== path) {
    throw new Failure(
      "refused",
      `${path} leads elsewhere through a link, where the key would not be hidden.`,
    );
  }
  // First, so that the key is never there for git to pick up.
  writeOwnFile(join(dirname(path), ".gitignore"), "*\n");
  writeOwnFile(path, `${JSON.stringify(file, null, 2)}\n`);
}
