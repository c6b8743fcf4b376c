import { join } from "node:path";
import * as z from "zod";
import { Failure } from "../../../base/failure.ts";
import { byteSize, counted, grouped, visibleLine } from "../../../base/wording.ts";
import { planFileChange } from "../../../changes/file_change.ts";
import type { FileStep } from "../../../changes/file_step.ts";
import type { Member } from "../../../files/archive/extract.ts";
import type { Call } from "../../../gate/call.ts";
import { reads, writes } from "../../../gate/path_effects.ts";
import { defineTool } from "../../../gate/tool.ts";
import { isWithin } from "../../../platform/paths.ts";
import { notCertificate } from "../../../policy/certificates.ts";
import type { CheckedPath } from "../../../policy/paths.ts";
import { firstProblems } from "./batch_report.ts";

const ESCAPES = "it would land outside the folder";

/** Where a member goes, or why it is skipped. */
async function destinationOf(
  call: Call,
  member: Member,
  folder: string,
): Promise<CheckedPath<"write"> | Failure> {
  if (member.kind === "link") return new Failure("refused", "it is a symbolic link");
  const parts = member.name.split(/[\\/]/);
  if (/^([\\/]|[a-z]:)/i.test(member.name) || parts.includes("..")) return new Failure("refused", ESCAPES);
  const path = await call.check(writes(join(folder, ...parts)).orFailure());
  if (path instanceof Failure) return path;
  if (member.kind === "file" && !member.isCertificate && call.paths.needsCertificate(path)) {
    return notCertificate(path);
  }
  return isWithin(path, folder, call.paths.rules.os) ? path : new Failure("refused", ESCAPES);
}

export const fsExtract = defineTool({
  name: "fs_extract",
  description: "Unzip into a folder.",
  manual:
    "Members that would land outside `output_dir` or on a denied path, links, and repeats of a name are " +
    "skipped and reported. The preview names each file that would be replaced. `security.max_extract_bytes`, " +
    "`max_extract_files` and, above 32 MB, `max_extract_ratio` apply to the bytes really inflated; past one, nothing is extracted.",
  impact: "change",
  input: { zip_path: z.string(), output_dir: z.string() },
  effects: ({ zip_path, output_dir }) => ({ zip: reads(zip_path), folder: writes(output_dir) }),
  async plan({ zip, folder }, _, call) {
    const { max_extract_bytes: bytes, max_extract_files: files, max_extract_ratio: ratio } =
      call.config.security;
    const archive = { zip, limits: { bytes, files, ratio } };
    const steps = new Map<string, FileStep>([[folder, { op: "mkdir", path: folder }]]);
    const wanted: Member[] = [];
    const skipped: string[] = [];
    for (const member of await call.job("archive.listMembers", archive)) {
      const path = await destinationOf(call, member, folder);
      if (typeof path === "string" && member.kind === "folder") {
        steps.set(path, steps.get(path) ?? { op: "mkdir", path });
      } else if (typeof path === "string" && !steps.has(path)) {
        steps.set(path, {
          op: "place",
          path,
          staged: String(member.index),
          bulk: true,
          isCertificate: member.isCertificate,
        });
        wanted.push(member);
      } else {
        const failure = path instanceof Failure
          ? path
          : new Failure("input", "its name is taken by an earlier member");
        call.outcomes.set(member.name, failure);
        skipped.push(`${visibleLine(member.name)}: ${failure.message}`);
      }
    }
    const warning = skipped.length === 0
      ? []
      : [`WARNING: skipped ${skipped.length} member(s):`, ...firstProblems(skipped)];
    const size = wanted.reduce((sum, member) => sum + member.size, 0);
    return planFileChange(call, {
      title: `Extract ${counted(wanted.length, "file")} (${byteSize(size)}) from ${zip} into ${folder}`,
      steps: [...steps.values()],
      details: skipped.map((line) => `Skip ${line}`),
      basis: JSON.stringify(wanted),
      stage: (staging) => call.job("archive.inflate", { ...archive, wanted, staging }),
      report: () => [`Extracted ${grouped(wanted.length)} file(s) to ${folder}`, ...warning].join("\n"),
    });
  },
});
