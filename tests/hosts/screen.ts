import { eventually, run } from "../support/programs.ts";

/** A program in a tmux server of its own. With `SHOW_SCREENS=1`, every screen that is waited for is printed. */
export class Screen {
  #tmux;

  constructor(command: string[], { socket, env, cwd, columns, rows }) {
    this.#tmux = (...args) =>
      run("tmux", ["-u", "-f", "/dev/null", "-S", socket, ...args.map(String)], { env, clearEnv: true, cwd });
    // The shell stays, so that the last words of a program that exits can be read.
    this.#tmux(
      "new-session",
      "-d",
      "-x",
      columns,
      "-y",
      rows,
      "sh",
      "-c",
      '"$@"; echo EXITED; read _',
      "sh",
      ...command,
    );
  }

  get text(): string {
    return this.#tmux("capture-pane", "-p");
  }

  /** The screen, once it matches and has stopped changing for long enough to take keys. */
  async shows(pattern: RegExp, seconds = 90) {
    await eventually(async () => {
      await new Promise((resolve) => setTimeout(resolve, 300));
      return pattern.test(this.text);
    }, seconds).catch(() => {
      throw new Error(`The screen never matched ${pattern}:\n${this.text}`);
    });
    await new Promise((resolve) => setTimeout(resolve, 700));
    if (Deno.env.get("SHOW_SCREENS")) console.log(this.text);
    return this.text;
  }

  /** By tmux's names, such as Enter, Down and Escape. */
  async press(...keys: string[]) {
    for (const key of keys) {
      this.#tmux("send-keys", key);
      await new Promise((resolve) => setTimeout(resolve, 300));
    }
  }

  close() {
    this.#tmux("kill-server");
  }
}
