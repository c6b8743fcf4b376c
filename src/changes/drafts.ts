/** Completes a draft on the main thread, because workers may not create links or copy extended attributes. */
import { dirname } from "node:path";
import { attempting, Failure } from "../base/failure.ts";
import type { Attributes } from "../platform/attributes.ts";
import { realPath } from "../platform/real_path.ts";
import { type Attempt, scratchBeside } from "./jobs/attempt.ts";

function inRealFolder(path: string): string {
  const folder = dirname(path);
  if (realPath(folder) === folder) return path;
  throw new Failure("conflict", `${folder} was replaced in the meantime.`);
}

/** False if the draft cannot be given the attributes of the file that it would replace. */
export function completeDraft({ draft, action, method, token }: Attempt, attributes: Attributes): boolean {
  for (const { path, target, toFolder } of draft?.links ?? []) {
    attempting(`make a link for ${action.path}`, () => {
      Deno.symlinkSync(target, inRealFolder(path), { type: toFolder ? "dir" : "file" });
    });
  }
  // A volume that has no such attributes takes the entries without them, as it does from `mv`.
  for (const [original, copy] of draft?.copies ?? []) {
    if (attributes.areOwn(original)) attributes.carry(inRealFolder(original), inRealFolder(copy));
  }
  if (action.op !== "rewrite" || method !== "draft") return true;
  return attributes.carry(action.path, inRealFolder(scratchBeside(action.path, token).draft));
}
