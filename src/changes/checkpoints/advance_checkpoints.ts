/** A service: an agent that has begun to work in a repository will soon run a command there that needs a checkpoint. */
import type { Call } from "../../gate/call.ts";
import type { Runtime } from "../../gate/runtime.ts";
import { repositoryRoot } from "../../git/root.ts";

/** The call that gave the sign is answered first. */
const DELAY_MS = 50;

export class AdvanceCheckpoints {
  readonly #folders = new Set<string>();
  #timer: ReturnType<typeof setTimeout> | undefined;
  #closed = false;

  constructor(private readonly runtime: Runtime) {}

  /** The agent has run a read-only command in this folder, or changed a file in it. */
  expect(folder: string): void {
    if (this.#closed || !this.runtime.tools.has("sh_exec") || this.runtime.settings.readOnly) return;
    this.#folders.add(folder);
    if (this.#timer !== undefined) return;
    this.#timer = setTimeout(() => this.#takeExpected().catch(() => {}), DELAY_MS);
    Deno.unrefTimer(Number(this.#timer));
  }

  /** A changing command in this folder is being checked, which can take as long as its checkpoint. */
  takeFor(call: Call, folder: string): void {
    this.#take(repositoryRoot(folder, call.paths), call).catch(() => {});
  }

  close(): void {
    this.#closed = true;
    clearTimeout(this.#timer);
  }

  async #takeExpected(): Promise<void> {
    const { paths } = this.runtime;
    const tops = new Set(this.#folders.values().map((folder) => repositoryRoot(folder, paths)));
    this.#folders.clear();
    this.#timer = undefined;
    for (const top of tops) await this.#take(top);
  }

  async #take(top: string | undefined, call?: Call): Promise<void> {
    if (top === undefined || this.runtime.paths.withoutHiding.refusal(top, "write", true) !== undefined) {
      return;
    }
    const { Checkpoints } = await import("./checkpoints.ts");
    if (!this.#closed) await this.runtime.service(Checkpoints).takeInAdvance(top, call);
  }
}
