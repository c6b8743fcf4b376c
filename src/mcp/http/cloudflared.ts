/** The person's own `cloudflared`, carrying one loopback origin. It is never told a key. */
import { join } from "node:path";
import { Failure } from "../../base/failure.ts";
import { writeOwnFile } from "../../base/own_files.ts";
import { visibleText } from "../../base/wording.ts";
import type { Runtime } from "../../gate/runtime.ts";
import { findProgram, type SpawnOptions } from "../../platform/programs.ts";
import { Child } from "../../processes/child.ts";
import { ChildEnvironment } from "../../processes/environment.ts";
import { withoutUrlKeys } from "./keys.ts";

/** `api.` is where it asks for a tunnel, and shows up when that fails. */
const QUICK_ORIGIN = /https:\/\/(?!api\.)[a-z0-9-]+\.trycloudflare\.com/;
const QUICK_START_SECONDS = 60;
const KEPT_OUTPUT_CHARS = 8192;
const QUOTED_LINES = 8;

/** A tunnel that the person created, and the host name that they routed to it. */
export interface NamedTunnel {
  readonly name: string;
  readonly hostname: string;
}

export type Program = Pick<SpawnOptions, "program" | "env">;

export async function findCloudflared(runtime: Runtime): Promise<Program> {
  const env = await runtime.service(ChildEnvironment).get();
  const program = findProgram("cloudflared", env);
  if (program !== undefined) return { program, env };
  throw new Failure("config", "cloudflared is not on your PATH. Install it from Cloudflare, then try again.");
}

export class Cloudflared {
  /** Rejects when it has ended, for whatever reason. */
  readonly failure: Promise<never>;
  readonly #child: Child;
  readonly #origin = Promise.withResolvers<string>();
  readonly publicOrigin = this.#origin.promise;
  readonly #late: ReturnType<typeof setTimeout>;
  #output = "";

  constructor(
    runtime: Runtime,
    program: Program,
    origin: string,
    named: NamedTunnel | undefined,
  ) {
    // A config of ours, because the rules in the person's own would win over --url and publish other services.
    const config = join(runtime.settings.locations.data, "cloudflared.yml");
    writeOwnFile(config, `url: ${origin}\n`);
    const target = named ? ["run", "--url", origin, named.name] : ["--url", origin];
    const args = ["tunnel", "--config", config, "--no-autoupdate", ...target];
    const listen = () => {
      const decoder = new TextDecoder();
      return (chunk: Uint8Array) => this.#heard(decoder.decode(chunk, { stream: true }));
    };
    this.#child = new Child({ ...program, args }, listen(), listen());
    this.failure = this.#child.exited.then((code) => Promise.reject(this.#failed(`ended with code ${code}`)));
    if (named) this.#origin.resolve(`https://${named.hostname}`);
    const giveUp = () => this.#origin.reject(this.#failed(`gave no address within ${QUICK_START_SECONDS} s`));
    this.#late = setTimeout(giveUp, QUICK_START_SECONDS * 1000);
  }

  [Symbol.asyncDispose](): Promise<void> {
    clearTimeout(this.#late);
    return this.#child.end();
  }

  #heard(text: string): void {
    const output = this.#output + text;
    const [origin] = QUICK_ORIGIN.exec(output) ?? [];
    if (origin) this.#origin.resolve(origin);
    // Cut at a line's start, so that no key loses the prefix by which it is found.
    this.#output = output.length > KEPT_OUTPUT_CHARS
      ? output.slice(-KEPT_OUTPUT_CHARS).replace(/^.*/, "")
      : output;
  }

  /** It logs the address of each request that fails, key and all. */
  #failed(how: string): Failure {
    const said = withoutUrlKeys(this.#output).trim().split(/\r?\n/).slice(-QUOTED_LINES).join("\n");
    return new Failure("system", `cloudflared ${how}.${said && `\n${visibleText(said)}`}`);
  }
}
