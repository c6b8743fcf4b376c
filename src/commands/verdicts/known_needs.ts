/** What well-known commands need, so that they ask for it straight away. A wrong guess grants nothing. */
import { findFlag, isFlag, operandsOf } from "./arguments.ts";
import { curlHosts } from "./curl.ts";
import type { Word } from "./script.ts";
import { type Usual, usualForm } from "./usual_form.ts";
import type { Finding } from "./verdict.ts";

const JS = "install|update|up|upgrade|outdated|audit|view|info|show|search|publish|create|dlx|dedupe|ping";
/** Matched against the program and its operands. */
const ONLINE = new RegExp(`^(${
  [
    `(npm|pnpm|yarn|bun) (${JS}|init \\S+)`,
    "pip (install|download|wheel|index)|pipx (install|run|upgrade)|uvx",
    "uv (sync|add|lock|publish|pip (install|sync|compile)|(tool|python) install|tool run)",
    "(poetry|pipenv|pdm) (install|add|update|lock|sync|publish)|(conda|mamba|micromamba) (install|create|update)",
    "cargo (fetch|add|update|install|search|publish|vendor)|go (get|mod (download|tidy|vendor)|(install|run) \\S+@\\S+)",
    "(bundle|gem|composer) (install|update|add|require)|deno (install|add|outdated)|dotnet (restore|add)",
    "(flutter|dart) pub (get|add|upgrade)",
    "git (fetch|pull|push|clone|ls-remote|remote (update|show|prune)|submodule (update|add)|lfs (pull|fetch|push))",
    "(curl|wget|http|https|gh|ssh|scp|sftp|nc|ping|dig|nslookup|psql|mysql|redis-cli) \\S+",
  ].join("|")
})( |$)`);
const STAYS_OFFLINE = /^--(offline|no-index|help|version)$/;

const SERVERS = /^(vite|flask|uvicorn|gunicorn|hypercorn|streamlit|nodemon|storybook|jupyter|php|puma)$/;
const SERVING = /(^|[^a-z])(dev|start|serve|(run)?server|preview|httpd?|port|listen)([^a-z]|$)/i;
const APPLICATION = /^(node|python|bun|deno|ruby|tsx)( run)? (\S*\/)?(\.|(app|main|index|api|web)\.\w+)( |$)/;
const LOOPBACK = /^(localhost|127\.[\d.]+|0\.0\.0\.0|\[::1\])$/;

const spelled = ({ program, args }: Usual): string =>
  [program, ...operandsOf(args, "--prefix --filter --cwd -C -w").map(({ text }) => text)].join(" ");

export function goesOnline(usual: Usual): boolean {
  if (usual.args.some(({ text }) => STAYS_OFFLINE.test(text))) return false;
  const line = spelled(usual);
  return ONLINE.test(line) && !/^git clone (file:|[^:\s]+( [^:\s]+)?$)/.test(line);
}

function serves({ command, part, level }: Finding): boolean {
  if (command === undefined) return /^PORT=/.test(part);
  if (level === "read-only" || /^(curl|git|rm|mkdir|cp|mv|touch)$/.test(command.program)) return false;
  const usual = usualForm(command);
  const line = spelled(usual);
  if (/\b(test|pytest|vitest|jest|build|lint)\b/.test(line.split(" ", 3).join(" ").replace(/\S*\//g, ""))) {
    return false;
  }
  return SERVERS.test(line.replace(/^(npx|(uv|poetry) run|pnpm( exec)?|yarn) /, "").split(" ", 1).join()) ||
    SERVING.test(command.source.split("\n", 1).join().replaceAll("/dev/", "")) || APPLICATION.test(line) ||
    /^(go|cargo|dotnet) run\b| \d{4,5}$/.test(line);
}

export interface Setting {
  /** It may go on after the call, so a server in it is meant to be reached. */
  readonly background: boolean;
  /** Whether `npx` would find this program without downloading it. */
  isInstalled(name: string): boolean;
}

export function needsNetwork(findings: readonly Finding[], { background, isInstalled }: Setting): boolean {
  const hasServer = findings.some(serves);
  if (background && hasServer) return true;
  // A line that starts a server, calls it and ends it can do so on a loopback of its own.
  const callsItself = findings.some((finding) => finding.command?.background && serves(finding));
  if (callsItself && !findings.some(({ command }) => /^p?kill$/.test(command?.program ?? ""))) return true;
  return findings.some(({ command, level }) => {
    if (command === undefined || level === "read-only") return false;
    const usual = usualForm(command);
    if (usual.program === "curl" && callsItself) {
      return !curlHosts(usual.args)?.every((host) => LOOPBACK.test(host));
    }
    const [tool] = /^(npx|bunx)$/.test(usual.program) ? operandsOf(usual.args) : [];
    return tool
      ? !isInstalled(tool.text) && !findFlag(usual.args, "--no-install --offline")
      : goesOnline(usual);
  });
}

/** The files that it loads variables from. */
export function envFilesOf({ command }: Finding): string[] {
  const args = command?.args.map(({ text }) => text) ?? [];
  if (/^(source|\.)$/.test(command?.program ?? "")) return args.slice(0, 1);
  return args.flatMap((text, i) =>
    text === "--env-file" ? args[i + 1] ?? [] : /^--env-file(?:-if-exists)?=(.+)/.exec(text)?.[1] ?? []
  );
}

/** `inside` are files or folders that it writes. Of `entries`, it adds, removes or renames the name itself. */
export function writtenBy({ command }: Finding): { inside: readonly Word[]; entries: readonly Word[] } {
  const { program, args } = command ? usualForm(command) : { program: "", args: [] };
  const operands = operandsOf(args);
  const valueOf = (flag: RegExp) =>
    args.filter((word, i) => !isFlag(word) && flag.test(args[i - 1]?.text ?? ""));
  const line = spelled({ program, args });
  if (/^(rm|rmdir|unlink)$/.test(program)) return { inside: [], entries: operands };
  if (program === "mv") return { inside: operands.slice(-1), entries: operands.slice(0, -1) };
  if (/^git worktree (add|remove|move) /.test(line)) {
    return {
      inside: [],
      entries: operandsOf(args, "-b -B --reason").slice(2, line.includes(" move ") ? 4 : 3),
    };
  }
  const target = valueOf(/^(-t|--target-directory)$/);
  const inside = /^(cp|ln|install|rsync)$/.test(program)
    ? program !== "rsync" && target.length > 0 ? target : operands.slice(1).slice(-1)
    : /^(mkdir|touch|tee|chmod|truncate)$/.test(program) ||
        (/^(sed|perl)$/.test(program) && findFlag(args, "-i --in-place"))
    ? operands
    : /^git (clone \S+|init) /.test(line)
    ? operands.slice(-1)
    : program === "unzip"
    ? valueOf(/^-d$/)
    : program === "tar"
    ? valueOf(/^(-?[a-z]*x|--extract)/.test(args[0]?.text ?? "") ? /^-C$/ : /^-?[a-z]*c[a-z]*f$/)
    : valueOf(/^(-o|-C|--(prefix|output|out-?[dD]ir))$/);
  return { inside, entries: [] };
}
