/** What a confined command that is more than read-only may use: what the call asks for, and what it is known to need. */
import { basename, join } from "node:path";
import { entryAt } from "../base/presence.ts";
import { isHarmlessOnDisk } from "../git/harmless.ts";
import { isWithin } from "../platform/paths.ts";
import { realIfVisible } from "../platform/real_path.ts";
import { isProjectSecret } from "../policy/known_paths.ts";
import type { PathPolicy } from "../policy/paths.ts";
import type { Reach } from "./confinement/view.ts";
import { remotesOf } from "./credentials.ts";
import { writableFolder } from "./folders.ts";
import { gitStorage, projectOf, upwards } from "./project.ts";
import type { Review } from "./review.ts";
import { envFilesOf, goesOnline, needsNetwork } from "./verdicts/known_needs.ts";
import { usualForm } from "./verdicts/usual_form.ts";
import type { Finding } from "./verdicts/verdict.ts";

export interface ReachRequest {
  /** Left out, well-known commands ask for it. */
  readonly network?: boolean;
  readonly secrets?: boolean;
  /** Folders of other projects to change. */
  readonly writes?: readonly string[];
  /** It may go on after the call, as a server does. */
  readonly background?: boolean;
}

export interface CommandReach extends Reach {
  /** Those of `writes` that are not its own. */
  readonly others: readonly string[];
}

export const NO_REACH: CommandReach = { network: false, secrets: false, writes: [], others: [] };

export function wantsSecrets({ secrets }: ReachRequest, findings: readonly Finding[]): boolean {
  return secrets ??
    findings.flatMap(envFilesOf).some((path) => /(^|\.)env\b/.test(path) && isProjectSecret(basename(path)));
}

/** The `.npmrc` files that apply where it runs. npm takes a hidden one for empty, and would use another registry. */
export function npmSettings({ places }: Review, paths: PathPolicy): string[] {
  return [...new Set(places.flatMap((place) => [place, projectOf(place, paths)]))]
    .map((folder) => join(folder, ".npmrc")).filter((path) => entryAt(path)?.isFile);
}

export function reachOf(
  request: ReachRequest,
  findings: readonly Finding[],
  { review, folder, paths, isOnPath }: {
    review: Review;
    folder: string;
    paths: PathPolicy;
    isOnPath(name: string): boolean;
  },
): CommandReach {
  const { projects } = review;
  const outside = (folders: readonly string[]) => (path: string) =>
    !folders.some((top) => isWithin(path, top, paths.rules.os));
  const storage = review.repositories.flatMap(({ gitFolders }) => gitFolders).filter(outside(projects))
    .map((each) => gitStorage(each, projects, paths));
  const asked = (request.writes ?? []).map((typed) => projectOf(writableFolder(paths, typed, folder), paths));
  const isWritable = (path: string) => paths.withoutHiding.refusal(path, "write", true) === undefined;
  const remotes = (finding: Finding) => review.placesOfGit.flatMap((place) => remotesOf(finding, place));
  const isOnDisk = (finding: Finding) =>
    remotes(finding).length > 0 && remotes(finding).every(({ folder }) => folder);
  const pushedTo = findings.flatMap(remotes).flatMap(({ pushes, folder }) =>
    pushes && folder && entryAt(folder) ? realIfVisible(folder) : []
  );
  const others = [
    ...new Set([
      ...asked,
      ...review.written,
      ...pushedTo,
      ...storage.flatMap((each) => each.own ? [] : each.folder),
    ]),
  ]
    .filter(outside(projects)).filter(isWritable);
  const logsIn = request.network !== false &&
    findings.some(({ command }) =>
      command && /^(p?npm|yarn|bun)$/.test(command.program) && goesOnline(usualForm(command))
    ) &&
    npmSettings(review, paths).some((path) => !isHarmlessOnDisk(path));
  const isInstalled = (name: string) =>
    /^[\w.-]+$/.test(name) && (isOnPath(name) ||
      [folder, ...review.places].flatMap((each) => upwards(each, paths))
        .some((each) => entryAt(join(each, "node_modules", ".bin", name))));
  return {
    network: request.network ??
      needsNetwork(findings.filter((each) => !isOnDisk(each)), {
        background: request.background ?? false,
        isInstalled,
      }),
    secrets: wantsSecrets(request, findings) || (request.secrets === undefined && logsIn),
    writes: [...new Set([...projects, ...storage.map((each) => each.folder), ...others])].filter(isWritable),
    others,
  };
}

/** "the network and the project's secret files". Empty for a contained command. */
export function describeReach({ network, secrets, others }: CommandReach): string {
  return new Intl.ListFormat("en-GB").format([
    ...network ? ["the network"] : [],
    ...secrets ? ["its secret files"] : [],
    ...others.map((folder) => `writes to ${folder}`),
  ]);
}
