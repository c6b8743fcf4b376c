/** The only writes to the person's folders outside a worker: what no worker can give the draft that it made. */
import { dirname } from "node:path";
import { attempting, Failure } from "../base/failure.ts";
import type { Attributes } from "../platform/attributes.ts";
import { realPath } from "../platform/real_path.ts";
import { type Prepared, scratchBeside } from "./jobs/attempt.ts";

function inRealFolder(path: string): string {
  const folder = dirname(path);
  if (realPath(folder) === folder) return path;
  throw new Failure("conflict", `${folder} was replaced in the meantime.`);
}

/** False if the draft cannot stand in for the file that it was to replace. */
export function completeDraft({ draft, action, method, token }: Prepared, attributes: Attributes): boolean {
  for (const { path, target, toFolder } of draft?.links ?? []) {
    attempting(`make a link for ${action.path}`, () => {
      Deno.symlinkSync(target, inRealFolder(path), { type: toFolder ? "dir" : "file" });
    });
  }
  if (action.op !== "rewrite" || method !== "draft") return true;
  return attributes.carry(action.path, inRealFolder(scratchBeside(action.path, token).draft));
}
