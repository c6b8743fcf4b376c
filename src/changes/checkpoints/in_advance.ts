/** A service: an agent that has begun to work in a repository will soon run a command there that needs a checkpoint. */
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
    this.#timer = setTimeout(() => this.#take().catch(() => {}), DELAY_MS);
    Deno.unrefTimer(Number(this.#timer));
  }

  close(): void {
    this.#closed = true;
    clearTimeout(this.#timer);
  }

  async #take(): Promise<void> {
    const { paths } = this.runtime;
    const tops = new Set(this.#folders.values().map((folder) => repositoryRoot(folder, paths)));
    this.#folders.clear();
    this.#timer = undefined;
    for (const top of tops) {
      if (top === undefined || paths.withoutHiding.refusal(top, "write", true) !== undefined) continue;
      const { Checkpoints } = await import("./checkpoints.ts");
      if (!this.#closed) await this.runtime.service(Checkpoints).takeInAdvance(top);
    }
  }
}
