/** Only PowerShell knows its own grammar, so a PowerShell that runs nothing else does the parsing. */
import { Buffer } from "node:buffer";
import { spawn } from "node:child_process";
import { dirname } from "node:path";
import { createInterface } from "node:readline";
import { Failure, orUndefined } from "../../base/failure.ts";
import { KeyedMutex } from "../../base/keyed_mutex.ts";
import type { Environment } from "../../platform/programs.ts";
import { loadsWhileParsed, type PowerShellNode, readPowerShell } from "../verdicts/powershell.ts";
import type { Script } from "../verdicts/script.ts";
import SERVER from "./parse_server.ps1" with { type: "text" };
import { isWindowsPowerShell, type Shell } from "./shell.ts";

const PARSE_TIMEOUT_MS = 30_000;
const IDLE_MS = 5 * 60_000;
const MAX_DEPTH = 300;

interface Reply {
  readonly errors: string[];
  /** A parent always comes before its children. */
  readonly rows: [parent: number, type: string, start: number, end: number, value: string][];
}

class ParserProcess {
  readonly #child;
  readonly #lines: AsyncIterator<string>;
  #timer: ReturnType<typeof setTimeout> | undefined;
  ended = false;

  constructor({ path, options }: Shell, env: Environment) {
    this.#child = spawn(path, [...options, "-NonInteractive", "-Command", SERVER], {
      env,
      cwd: dirname(path),
      stdio: ["pipe", "pipe", "ignore"],
      windowsHide: true,
    });
    this.#child.on("error", () => this.end()).on("exit", () => this.end());
    this.#child.stdin.on("error", () => this.end());
    this.#lines = createInterface({ input: this.#child.stdout })[Symbol.asyncIterator]();
  }

  async ask(source: string): Promise<Reply> {
    this.#endAfter(PARSE_TIMEOUT_MS);
    this.#child.stdin.write(`${Buffer.from(source).toString("base64")}\n`);
    const { value = "" } = await this.#lines.next();
    const reply: Reply | undefined = orUndefined(() => JSON.parse(Buffer.from(value, "base64").toString()));
    if (reply === undefined) {
      this.end();
      throw new Failure(
        "system",
        "PowerShell could not parse the command. Simplify it, or use another shell.",
      );
    }
    this.#endAfter(IDLE_MS);
    return reply;
  }

  end(): void {
    this.ended = true;
    clearTimeout(this.#timer);
    this.#child.kill("SIGKILL");
  }

  #endAfter(delayMs: number): void {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.end(), delayMs);
  }
}

/** A service. It keeps each PowerShell for a while, because starting one takes most of a second. */
export class PowerShellParser {
  readonly #processes = new Map<string, ParserProcess>();
  readonly #mutex = new KeyedMutex();

  async parse(source: string, shell: Shell, env: Environment): Promise<Script> {
    if (loadsWhileParsed(source)) {
      return readPowerShell(source, {
        errors: ["`using` and `configuration` load code while they are parsed"],
      });
    }
    const { errors, rows } = await this.#mutex.runAlone(() => {
      const known = this.#processes.get(shell.path);
      const process = known && !known.ended ? known : new ParserProcess(shell, env);
      this.#processes.set(shell.path, process);
      return process.ask(source);
    });
    if (errors.length > 0 && isWindowsPowerShell(shell.path) && /&&|\|\|/.test(source)) {
      throw new Failure(
        "input",
        "The shell is Windows PowerShell 5.1, which has no && or ||. Write `a; if ($?) { b }`, or use another `shell`.",
      );
    }
    return readPowerShell(source, { errors, root: treeOf(rows, source) });
  }

  close(): void {
    for (const process of this.#processes.values()) process.end();
  }
}

function treeOf(rows: Reply["rows"], source: string): PowerShellNode | undefined {
  const nodes: (PowerShellNode & { children: PowerShellNode[]; depth: number })[] = [];
  for (const [parent, type, start, end, value] of rows) {
    const above = nodes[parent] ?? nodes[0];
    const depth = (above?.depth ?? 0) + 1;
    if (depth > MAX_DEPTH) throw new Failure("limit", "The command is nested too deeply.");
    const node = {
      type: type.replace(/Ast$/, ""),
      text: source.slice(start, end),
      value,
      children: [],
      depth,
    };
    above?.children.push(node);
    nodes.push(node);
  }
  return nodes[0];
}
