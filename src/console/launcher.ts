/**
 * Takes the person's browser to a link. Every user of a machine can read a process's arguments, so the
 * browser is given only the name of an owner-only file, closed to tools, that forwards it to the link.
 */
import { spawn } from "node:child_process";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { randomId } from "../base/digest.ts";
import { asFailure, Failure } from "../base/failure.ts";
import { writeOwnFile } from "../base/own_files.ts";
import type { Runtime } from "../gate/runtime.ts";
import { browserProgram, snapBrowserFolder } from "../platform/browser.ts";
import { trustedPath } from "../platform/programs.ts";
import { realPath } from "../platform/real_path.ts";
import type { Route } from "./protocol.ts";
import type { ConsoleServer } from "./server.ts";

/** How long to wait for the opener to fail. One that is still running is probably the browser itself. */
const OPENER_WAIT_MS = 1500;

export class Launcher {
  readonly #files = new Set<string>();

  constructor(private readonly server: ConsoleServer, private readonly runtime: Runtime) {}

  async open(route: Route): Promise<void> {
    const { host } = this.runtime.settings;
    const program = browserProgram(host);
    if (program === undefined) throw new Failure("system", "There is no desktop to open a browser on.");
    const file = await this.#newFile();
    this.#files.add(file);
    writeOwnFile(file, forwardingPage(this.server.link(route, () => this.#remove(file))));
    try {
      const code = await exitCodeOf(
        program,
        file,
        trustedPath(program, host.env("PATH"), this.runtime.paths),
      );
      // Windows' Explorer exits with 1 also when it has opened the file.
      if (code && host.os !== "windows") {
        throw new Failure("system", `No browser opened: ${program} exited with code ${code}.`);
      }
    } catch (error) {
      this.#remove(file);
      throw asFailure(error, `start ${program}`);
    }
  }

  close(): void {
    for (const file of this.#files) this.#remove(file);
  }

  async #newFile(): Promise<string> {
    const { settings: { host, locations }, paths } = this.runtime;
    const name = `${randomId("console")}.html`;
    const snap = await snapBrowserFolder(host, paths);
    const closed = snap !== undefined &&
      paths.refusal(realPath(join(snap, name)), "read", false) !== undefined;
    return join(closed ? snap : locations.data, name);
  }

  #remove(file: string): void {
    this.#files.delete(file);
    rmSync(file, { force: true });
  }
}

function forwardingPage(link: string): string {
  return `<!doctype html><meta charset="utf-8"><meta http-equiv="refresh" content="0; url=${link}">` +
    `<title>personal-mcp</title><a href="${link}">Open the console</a>\n`;
}

/** Null if the program is still running after a moment. */
function exitCodeOf(program: string, file: string, PATH: string): Promise<number | null> {
  const { promise, resolve, reject } = Promise.withResolvers<number | null>();
  const timer = setTimeout(resolve, OPENER_WAIT_MS, null);
  const env = { ...Deno.env.toObject(), PATH };
  spawn(program, [file], { stdio: "ignore", detached: true, env }).on("exit", resolve).on("error", reject)
    .unref();
  return promise.finally(() => clearTimeout(timer));
}
