/** From the text of a command to a verdict, and to how it would be run. */
import { delimiter, isAbsolute } from "node:path";
import { Failure } from "../base/failure.ts";
import { AdvanceCheckpoints } from "../changes/checkpoints/advance_checkpoints.ts";
import type { Call } from "../gate/call.ts";
import { QUIET_GIT } from "../git/git.ts";
import { isHarmlessOnDisk } from "../git/harmless.ts";
import { type Environment, findProgram } from "../platform/programs.ts";
import { realIfVisible } from "../platform/real_path.ts";
import { ChildEnvironment } from "../processes/environment.ts";
import { Confinement, type Confining } from "./confinement/confinement.ts";
import { whyNeedsKeys } from "./credentials.ts";
import { startingFolder } from "./folders.ts";
import { inOwnNamespaces } from "./process_tools.ts";
import { Programs } from "./programs.ts";
import {
  type CommandReach,
  NO_REACH,
  npmSettings,
  reachOf,
  type ReachRequest,
  wantsSecrets,
} from "./reach.ts";
import { Review } from "./review.ts";
import type { CarriedState } from "./shells/carried_state.ts";
import { findShell, type Shell } from "./shells/shell.ts";
import { parseCmd } from "./verdicts/cmd.ts";
import { parsePosix } from "./verdicts/posix.ts";
import { commandText, type Script } from "./verdicts/script.ts";
import {
  describeFinding,
  type Finding,
  judge,
  reasonsFor,
  strictest,
  type Verdict,
} from "./verdicts/verdict.ts";

export interface CommandRequest extends ReachRequest {
  readonly command: string;
  readonly working_dir?: string;
  readonly shell?: string;
  readonly unconfined?: boolean;
  /** Why, if it was not the agent who asked for that. */
  readonly whyUnconfined?: string;
  /** Refuse it unless all of it is read-only. */
  readonly readOnly?: boolean;
  /** The variables that a session has changed. */
  readonly variables?: CarriedState["exported"];
}

export interface ExaminedCommand {
  readonly text: string;
  readonly script: Script;
  readonly verdict: Verdict;
  readonly shell: Shell;
  readonly folder: string;
  readonly env: Environment;
  /** Also what a grant for it covers, and what an approval rests on. */
  readonly needs: Confining & CommandReach;
  /** It is confined, offline and without secrets, and writes only its own project. With a checkpoint, one grant covers all such. */
  readonly contained: boolean;
  /** The denied files that it can read because git tracks them, other than harmless ones. */
  readonly exposed: readonly string[];
  /** The projects of the paths that it names. */
  readonly named: readonly string[];
  /** The ignore files that its repositories take from outside. */
  readonly ignoreFiles: readonly string[];
  /** Why it will run without confinement, if it will. */
  readonly unconfined: string | undefined;
}

declare const allowed: unique symbol;

/** A command that the policy does not refuse. It may still need approval. */
export type CheckedCommand = ExaminedCommand & { readonly [allowed]: true };

/** With one of these changed, a program may load or start something that no check here has seen. */
const STEERING =
  /^(GIT_|LD_|DYLD_|BASH_|ENV$|HOME$|XDG_CONFIG|CDPATH$|RIPGREP_|GREP_|NODE_OPTIONS$|POSIXLY)/i;

async function parse(text: string, shell: Shell, call: Call): Promise<Script> {
  if (shell.dialect === "cmd") return parseCmd(text);
  if (shell.dialect !== "powershell") return parsePosix(text, shell.dialect);
  const { PowerShellParser } = await import("./shells/powershell_parser.ts");
  const env = await call.server.service(ChildEnvironment).get();
  return call.server.service(PowerShellParser).parse(text, shell, env);
}

/** With `isToRun`, the slow preparations for a first command begin while it is being examined. */
export async function examine(
  call: Call,
  request: CommandRequest,
  isToRun = false,
): Promise<ExaminedCommand> {
  const { server, paths } = call;
  const text = commandText(request.command);
  const folder = startingFolder(paths, request.working_dir);
  const env = await server.service(ChildEnvironment).get();
  const shell = findShell(request.shell, server.settings, env);
  const [script, status] = await Promise.all([
    parse(text, shell, call),
    server.service(Confinement).status(),
  ]);

  const programs = new Programs(paths, { ...env, PATH: request.variables?.PATH ?? env.PATH ?? "" }, folder);
  const listed = judge(script, {
    lists: call.config.security.commands,
    resolve: (name) => programs.resolve(name),
  });
  const confined = status.confined && !request.unconfined;
  const judged = confined && paths.rules.os === "linux"
    ? strictest(listed.findings.map(inOwnNamespaces))
    : listed;
  const reachesOut = confined && Boolean(request.network || request.secrets || request.writes?.length);
  const circumstances = circumstantial(request, text);
  const working = judged.level !== "read-only" || reachesOut || (confined && circumstances.length > 0);
  if (isToRun && judged.level !== "refuse") {
    if (confined) server.service(Confinement).prepare();
    if (working && !request.readOnly) server.service(AdvanceCheckpoints).takeFor(call, folder);
  }
  const secrets = judged.level === "trusted" || wantsSecrets(request, judged.findings);
  const review = new Review(call, { folder, confined, working, secrets });
  const findings = judged.level === "refuse" ? judged.findings : await review.of(judged.findings);
  const mayNeedKeys = confined && request.unconfined === undefined && judged.level !== "trusted";
  const whyUnconfined = review.whyUnconfined ??
    (mayNeedKeys ? whyNeedsKeys(findings, review.placesOfGit, paths) : undefined);
  if (whyUnconfined && !findings.some(({ level }) => level === "refuse")) {
    return examine(call, { ...request, unconfined: true, whyUnconfined });
  }
  const verdict = strictest([
    ...findings,
    ...circumstances,
    ...reachesOut && judged.level === "read-only"
      ? [{ part: text, level: "once", why: "it asks for more than a read-only command gets" } as const]
      : [],
  ]);

  const mode = working || review.runsPrograms ? "work" : "inspect";
  const isOnPath = (name: string) => findProgram(name, env) !== undefined;
  const reach = mode === "inspect" ? NO_REACH : !confined || verdict.level === "trusted"
    ? {
      network: request.network ?? true,
      secrets: request.secrets ?? true,
      writes: paths.rules.roots,
      others: [],
    }
    : reachOf(request, findings, { review, folder, paths, isOnPath });
  const contained = confined && mode === "work" && verdict.level !== "trusted" && !reach.network &&
    !reach.secrets && reach.others.length === 0;
  const steered = reach.network && confined ? steeringNetwork(request, text) : [];
  const needs: ExaminedCommand["needs"] = {
    mode,
    ...reach,
    paths,
    projects: review.projects,
    gitFolders: review.repositories.flatMap(({ gitFolders }) => gitFolders),
    tracked: [
      ...review.repositories.flatMap(({ tracked }) => tracked),
      ...working ? npmSettings(review, paths).filter((path) => reach.secrets || isHarmlessOnDisk(path)) : [],
    ],
    roams: review.roams,
    programs: [realIfVisible(shell.path), ...programs.found],
    files: [...review.repositories.flatMap(({ settings }) => settings), ...working ? gitSettings(call) : []],
  };
  const unconfined = confined
    ? undefined
    : status.confined
    ? request.whyUnconfined ?? "The agent asked for that."
    : status.summary;
  return {
    text,
    script,
    verdict: verdict.level === "trusted" ? verdict : strictest([...verdict.findings, ...steered]),
    shell,
    folder,
    needs,
    contained,
    exposed: review.tracked,
    named: review.named,
    unconfined,
    ignoreFiles: review.repositories.map(({ ignoreFile }) => ignoreFile),
    env: mode === "work" ? env : { ...env, ...QUIET_GIT },
  };
}

/** For `git init` and `git clone`, which start outside any repository. */
function gitSettings({ paths }: Call): string[] {
  return [".gitconfig", ".config/git/config"].map((name) => `${paths.rules.home}/${name}`);
}

function circumstantial({ unconfined, variables = {} }: CommandRequest, part: string): Finding[] {
  const steering = Object.keys(variables).find((name) => STEERING.test(name)) ??
    (variables.PATH?.split(delimiter).every(isAbsolute) === false
      ? "PATH to hold a relative folder"
      : undefined);
  return [
    ...unconfined ? ["it is to run without confinement"] : [],
    ...steering ? [`this session has changed ${steering}`] : [],
  ].map((why) => ({ part, level: "once", why }));
}

/** A grant for a host or a registry would not hold if a variable of the session could choose another. */
function steeringNetwork({ variables = {} }: CommandRequest, part: string): Finding[] {
  const name = Object.keys(variables).find((each) => /_proxy$|^(CURL_|HOSTALIASES$)/i.test(each));
  return name ? [{ part, level: "once", why: `this session has changed ${name}` }] : [];
}

export function requireAllowed(command: ExaminedCommand, { readOnly }: CommandRequest): CheckedCommand {
  const { verdict } = command;
  if (verdict.level === "refuse") {
    throw new Failure("refused", `Access denied: nothing was run. ${reasonsFor(verdict).join("\n")}`);
  }
  const changing = readOnly && verdict.findings.find(({ level }) => level !== "read-only");
  if (changing) {
    throw new Failure(
      "refused",
      `Access denied: nothing was run, because every part of a script must be read-only ` +
        `(security.commands.readonly_prefix). ${
          describeFinding(changing)
        } Use sh_exec, which can ask the person.`,
    );
  }
  return command as CheckedCommand;
}
