/** Turns what a program draws on a terminal into the text that a person would read there. */
import xterm, { type IMarker } from "@xterm/headless";
import type { Redactor } from "../../policy/redactor.ts";
import { SECRET_REACH } from "../../policy/secret_patterns.ts";

export const COLUMNS = 200;
export const ROWS = 50;
const SCROLLBACK = 5000;

export class Screen {
  readonly #terminal = new xterm.Terminal({
    cols: COLUMNS,
    rows: ROWS,
    scrollback: SCROLLBACK,
    allowProposedApi: true,
    logLevel: "off",
  });
  /** The first row of the line that the cursor was on at the last reading. It moves as the screen scrolls. */
  #mark: IMarker | undefined;
  /** The part of that line that was read. */
  #partial = "";
  /** What was read before, so that a secret that two readings share is still recognised. */
  #earlier = "";

  /** `reply` gets the answers to a program's questions, such as where the cursor is. */
  constructor(reply: (answer: string) => void) {
    this.#terminal.onData(reply);
    this.#mark = this.#terminal.registerMarker();
  }

  write(data: string): Promise<void> {
    return new Promise((resolve) => this.#terminal.write(data, resolve));
  }

  /** Whether the cursor stands after some text, as it does at a prompt. */
  get atPrompt(): boolean {
    const { active } = this.#terminal.buffer;
    return active.cursorX > 0 || active.type === "alternate";
  }

  /** What has appeared since the last reading, redacted. A full-screen program shows as its whole screen. */
  take(redactor: Redactor): string {
    const { active } = this.#terminal.buffer;
    if (active.type === "alternate") {
      return redactor.forCommandOutput().redact(this.#textOf(0, active.length).trimEnd());
    }
    const lost = this.#mark === undefined || this.#mark.isDisposed;
    const text = this.#textOf(lost ? 0 : this.#mark?.line ?? 0, active.length).trimEnd();
    const overflowed = lost && active.baseY >= SCROLLBACK;
    // After an overflow the first lines may be the rest of a key, so they serve only as context.
    const skipped = overflowed
      ? text.indexOf("\n", Math.min(SECRET_REACH, text.length / 2)) + 1
      : !lost && text.startsWith(this.#partial)
      ? this.#partial.length
      : 0;
    const all = this.#earlier + text;
    const fresh = redactor.forCommandOutput().redactSlice(all, this.#earlier.length + skipped, all.length)
      .replace(
        skipped > 0 ? /^ ?\n?/ : /^\n/,
        "",
      );

    const cursor = active.baseY + active.cursorY;
    let start = cursor;
    while (start > 0 && active.getLine(start)?.isWrapped) start--;
    this.#mark?.dispose();
    this.#mark = this.#terminal.registerMarker(start - cursor);
    this.#partial = this.#textOf(start, active.length).trimEnd();
    const complete = this.#partial === "" ? `${all}\n` : all.slice(0, -this.#partial.length);
    this.#earlier = complete.slice(-SECRET_REACH);
    return overflowed ? `[output truncated: earlier lines scrolled away]\n${fresh}` : fresh;
  }

  close(): void {
    this.#terminal.dispose();
  }

  #textOf(from: number, to: number): string {
    const { active } = this.#terminal.buffer;
    let text = "";
    for (let row = from; row < to; row++) {
      text += active.getLine(row)?.translateToString(true) ?? "";
      if (row + 1 === to || !active.getLine(row + 1)?.isWrapped) text += "\n";
    }
    return text;
  }
}
