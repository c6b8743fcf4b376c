import { basename, dirname } from "node:path";
import * as z from "zod";
import { Failure } from "../../../base/failure.ts";
import { isSnapshotName } from "../../../files/snapshot/name.ts";
import type { Call } from "../../../gate/call.ts";
import { reads } from "../../../gate/path_effects.ts";
import { defineTool } from "../../../gate/tool.ts";
import { isWithin } from "../../../platform/paths.ts";
import type { CheckedPath } from "../../../policy/paths.ts";

async function defaultBaseline(call: Call, path: CheckedPath): Promise<CheckedPath> {
  const backup = await call.check(reads(`${path}.bak`).orFailure());
  const [type, backupType] = await call.job("read.types", {
    paths: backup instanceof Failure ? [path] : [path, backup],
  });
  if (type !== "directory" && backupType !== undefined && !(backup instanceof Failure)) return backup;
  const snapshot = await call.job("snapshot.latest", { path });
  if (snapshot !== undefined) return call.check(reads(snapshot));
  if (type === undefined) throw new Failure("input", `${path} does not exist.`);
  throw new Failure(
    "input",
    `There is no snapshot or .bak file to compare ${path} with. Give path_b, or use fs_snapshot first.`,
  );
}

async function sinceSnapshot(call: Call, path: CheckedPath, snapshot: CheckedPath): Promise<string> {
  if (!isWithin(path, dirname(snapshot), call.paths.rules.os)) {
    throw new Failure("input", `${snapshot} describes ${dirname(snapshot)}, which does not hold ${path}.`);
  }
  const { notes, ...changes } = await call.job("snapshot.compare", { path, snapshot });
  notes.forEach((note) => call.note(note));
  const lines = Object.entries(changes).flatMap(([change, names]) =>
    names.map((name) => `${change}: ${name}`)
  );
  return lines.length === 0
    ? `(identical) to ${snapshot}`
    : `Changes since ${snapshot}:\n${lines.join("\n")}`;
}

export const fsDiff = defineTool({
  name: "fs_diff",
  description:
    "Unified diff from path_b to path_a, or what changed in a file or folder since the snapshot path_b.",
  manual:
    "Without `path_b`, a file is compared with `<path_a>.bak` if there is one, and otherwise, like a folder, " +
    "with the newest snapshot that covers it. A snapshot holds hashes, not contents, so it tells which entries " +
    "were added, removed or modified, and not which lines.",
  impact: "read",
  input: { path_a: z.string(), path_b: z.string().optional() },
  effects: ({ path_a, path_b }) => ({
    to: reads(path_a),
    given: path_b === undefined ? undefined : reads(path_b),
  }),
  async run({ to, given }, _, call) {
    const from = given ?? await defaultBaseline(call, to);
    const againstSnapshot = isSnapshotName(basename(from)) && !isSnapshotName(basename(to));
    return againstSnapshot ? sinceSnapshot(call, to, from) : call.job("edit.compare", { from, to });
  },
});
