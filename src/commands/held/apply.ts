/** Puts a held change to the person, on its diff. */
import { Buffer } from "node:buffer";
import { sha256 } from "../../base/digest.ts";
import { Failure } from "../../base/failure.ts";
import { counted } from "../../base/wording.ts";
import { accountOf } from "../../changes/checkpoints/account.ts";
import { unifiedDiff } from "../../files/edit/unified_diff.ts";
import { type Call, NotApplied } from "../../gate/call.ts";
import type { Plan } from "../../gate/tool.ts";
import { Git } from "../../git/git.ts";
import { isClosed } from "../../policy/closed.ts";
import { checkpointsOf } from "../checkpoint.ts";
import { configOf, settingsIn } from "./git_config.ts";
import { AutorunGuard } from "./guard.ts";
import type { Difference } from "./survey.ts";
import { isSame, putVersion, type Version, versionAt } from "./versions.ts";

function textOf(version: Version | undefined): string {
  if (!version) return "";
  const { kind, bytes } = version;
  if (kind === "link") return `A link to ${bytes}\n`;
  return bytes.includes(0) ? `Binary content with the SHA-256 ${sha256(bytes)}\n` : bytes.toString();
}

function patchOf({ path, before, after }: Difference, call: Call): string {
  const [old = "", fresh = ""] = [before, after].map((version) =>
    call.server.redactor.redact(textOf(version))
  );
  if (!isClosed(call.paths, path, false)) return unifiedDiff(old, fresh);
  // Of a hidden file, only what the command wrote is shown.
  const lines = new Set(old.split("\n"));
  return unifiedDiff(
    "",
    fresh.split(/(?<=\n)/).filter((line) => !lines.has(line.replace(/\n$/, ""))).join(""),
  );
}

function described({ path, before, after }: Difference): string {
  if (!after) return `Delete ${path}`;
  const mode = before && before.mode !== after.mode ? `, with mode ${after.mode.toString(8)}` : "";
  return `${before ? "Change" : "Create"} ${path}${mode}`;
}

/** git's config changes often, so held settings are added to it as it is now. */
async function onCurrentConfig(change: Difference, call: Call): Promise<Difference> {
  const { path, settings } = change;
  const before = versionAt(path);
  const git = settings && await Git.find(call.server);
  const current = git && before?.kind === "file" && await settingsIn(before.bytes, git);
  if (!current) return change;
  const others = current.filter(({ key }) => !settings.some((each) => each.key === key));
  const bytes = others.length === current.length && before.bytes.at(-1) === 10
    ? Buffer.concat([before.bytes, configOf(settings)])
    : configOf([...others, ...settings]);
  return { path, before, after: { ...before, bytes } };
}

export async function planHeld(id: string, call: Call): Promise<Plan> {
  const guard = call.server.service(AutorunGuard);
  const held = guard.held.get(id);
  if (held?.principal !== call.caller.principal) {
    throw new Failure("input", `No change ${id} is held. Run the command again.`);
  }
  const kept = [...held.changes.values()].filter(({ after }) => after?.kind !== "other");
  const changes = await Promise.all(kept.map((change) => onCurrentConfig(change, call)));
  const outdated = () => changes.find(({ path, before }) => !isSame(versionAt(path), before));
  const stale = outdated();
  if (stale) throw new Failure("conflict", `${stale.path} has changed since. Run the command again.`);
  const paths = changes.map(({ path }) => path);
  const refused = paths.find((path) => call.paths.withoutHiding.refusal(path, "write", false));
  if (refused || paths.length === 0) {
    throw new Failure("refused", `${refused ?? "What is held"} can be changed only with unconfined: true.`);
  }
  const title = `Apply what a command did to ${
    paths.length === 1 ? paths[0] : counted(paths.length, "file")
  }`;
  const scope = { projects: held.folders };
  const checkpoints = await checkpointsOf(call);
  const coverage = await checkpoints.coverage(scope, call);
  const diffs = changes.map((change) => ({ path: change.path, patch: patchOf(change, call) }));
  return {
    preview: {
      title,
      details: [`Command: ${held.command}`, ...changes.map(described)],
      warnings: [
        "This may run later by itself, as a hook or start-up file does.",
        ...coverage.gap ? [`This cannot be undone: ${coverage.gap}.`] : [],
      ],
      diffs: diffs.filter(({ patch }) => patch !== ""),
    },
    approval: {
      operation: "write",
      resources: paths,
      basis: JSON.stringify(
        changes.map(({ path, after }) => [path, after?.mode, after && sha256(after.bytes)]),
      ),
    },
    async apply() {
      if (outdated()) throw new NotApplied("conflict", "The files have changed since.");
      const recording = await checkpoints.begin(call, title, scope, coverage);
      try {
        await guard.excusing(paths, () => {
          // A link comes after the files of the folder that it replaces have gone.
          for (const { path, after } of changes.toReversed()) putVersion(path, after);
          return Promise.resolve();
        });
        guard.held.delete(id);
      } finally {
        await recording.end();
      }
      return `Applied.${accountOf(await recording.report(), held.folders[0] ?? "/")}`;
    },
  };
}
