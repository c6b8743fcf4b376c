/** Starting a checked command as it was described to the person. */
import { Failure } from "../base/failure.ts";
import type { Call } from "../gate/call.ts";
import type { Launch } from "../processes/child.ts";
import type { CheckedCommand } from "./check.ts";
import { Confinement } from "./confinement/confinement.ts";
import type { Lifetime } from "./confinement/mechanism.ts";
import type { Place } from "./confinement/places.ts";
import { pinnedFor } from "./held/watching.ts";
import { wholeRemovals } from "./removals.ts";
import { repositoryPlaces } from "./repository_places.ts";
import { type Invocation, launchIn } from "./shells/shell.ts";
import { ignoringSecrets } from "./unstaged_secrets.ts";

export { noteBlocking } from "./hints.ts";

export interface Starting extends Pick<Invocation, "around"> {
  readonly lifetime: Lifetime;
  /** Files of ours that it may write. */
  readonly own?: readonly string[];
}

export interface Ready {
  readonly launch: Launch;
  /**
   * Call it before any output is shown. Masks are fixed at the start, so a command that nobody approved could
   * otherwise wait for a secret file to be created or saved again, and print it.
   */
  requireStillMasked(): Promise<void>;
}

/** A line with none of these neither looks a program up nor reads the system's settings or our scratch folder. */
const LOOKS_AROUND =
  /\/(etc|opt|snap|Library|personal-mcp)\b|\b(which|whereis|type|command|hash|env|xargs|PATH)\b/;

export async function readyToStart(command: CheckedCommand, starting: Starting, call: Call): Promise<Ready> {
  const { shell, text, env, folder: cwd, needs, unconfined, verdict } = command;
  const launchWith = (more = {}) =>
    launchIn(shell, { text, env: { ...env, ...more }, cwd, around: starting.around });
  if (unconfined !== undefined) return { launch: launchWith(), requireStillMasked: () => Promise.resolve() };

  const confinement = call.server.service(Confinement);
  const isInspecting = needs.mode === "inspect";
  const isWatched = isInspecting && needs.roams;
  const masked = new Set(isWatched ? await confinement.secretFiles() : []);
  const ignoring = await ignoringSecrets(command, call);
  const repository = repositoryPlaces(command, call);
  const launch = await confinement.confine(
    launchWith({ ...ignoring?.env, ...repository.env }),
    { ...needs, plain: isInspecting && !LOOKS_AROUND.test(text) },
    {
      lifetime: starting.lifetime,
      places: [
        ...repository.places,
        ...(starting.own ?? []).map((path): Place => [path, "write"]),
        ...ignoring ? [[ignoring.file, "read"] as const] : [],
      ],
      frozen: [...repository.frozen, ...pinnedFor(command, call)],
      opensNothing: isInspecting && !needs.roams &&
        verdict.findings.every(({ reading }) => reading?.shows === "names"),
      deletes: await wholeRemovals(command, call),
    },
  );
  let exposed = false;
  return {
    launch,
    async requireStillMasked() {
      exposed ||= isWatched && (await confinement.secretFiles()).some((file) => !masked.has(file));
      if (!exposed) return;
      throw new Failure(
        "conflict",
        "A secret file appeared while the command ran, so its output is withheld. Run it again.",
      );
    },
  };
}
