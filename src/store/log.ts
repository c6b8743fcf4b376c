import { Buffer } from "node:buffer";
import { join } from "node:path";
import { asFailure, isMissing } from "../base/failure.ts";
import { localTime } from "../base/local_time.ts";
import { withFileLock } from "../base/own_files.ts";
import { visibleLine } from "../base/wording.ts";
import type { Config } from "../config/schema.ts";
import { LOG_LEVELS, logLevel } from "../config/sections/log.ts";
import type { Settings } from "../config/settings.ts";
import { lstatIfExists, realPath } from "../platform/real_path.ts";
import type { Redactor } from "../policy/redactor.ts";

export type LogLevel = Config["log"]["level"];

/** The level of a line in either format. */
const LEVEL_IN_LINE = /^(?:\S+ \S+ \[|\{"time":"[^"]*","level":")([A-Z]+)/;

const severity = (level: LogLevel): number => LOG_LEVELS.indexOf(level);

/** The server's own log, `server.log`, shared by all of a person's servers. */
export class Log {
  readonly file: string;
  readonly #options: Config["log"];

  constructor(settings: Settings, private readonly redactor: Redactor) {
    this.file = join(settings.locations.data, "server.log");
    this.#options = settings.config.log;
  }

  write(level: LogLevel, message: string): void {
    if (severity(level) < severity(this.#options.level)) return;
    const line = `${this.#line(level, message)}\n`;
    try {
      withFileLock(this.file, () => {
        if (this.#isFull()) this.#rotate();
        // Opened for each line: a handle that was kept would follow the file through another server's rotation.
        Deno.writeTextFileSync(this.file, line, { append: true, mode: 0o600 });
      });
    } catch {
      // A full disk or a locked log must not fail the work that is being logged.
    }
  }

  /** The newest lines of `level` or worse, oldest first. `cut` says that older ones were beyond the byte limit. */
  tail(count: number, level: LogLevel): { lines: string[]; cut: boolean } {
    let budget = this.#options.mcp_log_max_bytes;
    let lines: string[] = [];
    for (let age = 0; age <= this.#options.backup_count && lines.length < count; age++) {
      const { bytes, whole } = endOf(this.#backup(age), budget);
      budget -= bytes.length;
      const text = this.redactor.redact(new TextDecoder().decode(bytes));
      lines = linesOfLevel(text.split(/\r?\n/).slice(whole ? 0 : 1), level).concat(lines);
      if (!whole) return { lines: lines.slice(-count), cut: lines.length < count };
    }
    return { lines: lines.slice(-count), cut: false };
  }

  #line(level: LogLevel, message: string): string {
    const text = this.redactor.redact(message);
    return this.#options.format === "json"
      ? JSON.stringify({ time: new Date().toISOString(), level, pid: Deno.pid, message: text })
      : `${localTime().replace("T", " ")} [${level.padEnd(5)}] ${visibleLine(text)}`;
  }

  #backup(age: number): string {
    return age === 0 ? this.file : `${this.file}.${age}`;
  }

  #isFull(): boolean {
    const { max_bytes } = this.#options;
    return max_bytes > 0 && (lstatIfExists(realPath(this.file))?.size ?? 0) >= max_bytes;
  }

  #rotate(): void {
    const { backup_count } = this.#options;
    for (let age = backup_count; age >= 0; age--) {
      try {
        if (age === backup_count) Deno.removeSync(this.#backup(age));
        else Deno.renameSync(this.#backup(age), this.#backup(age + 1));
      } catch (error) {
        if (!isMissing(error)) throw error;
      }
    }
  }
}

/** A line with no level, such as one of a Python traceback, has that of the line before it. */
function linesOfLevel(lines: readonly string[], least: LogLevel): string[] {
  let current: LogLevel = "INFO";
  return lines.filter((line) => {
    current = logLevel.safeParse(LEVEL_IN_LINE.exec(line)?.[1]).data ?? current;
    return line !== "" && severity(current) >= severity(least);
  });
}

function endOf(path: string, maxBytes: number): { bytes: Uint8Array; whole: boolean } {
  try {
    using file = Deno.openSync(path);
    const { size } = file.statSync();
    const bytes = Buffer.alloc(Math.min(size, maxBytes));
    file.seekSync(size - bytes.length, Deno.SeekMode.Start);
    return { bytes: bytes.subarray(0, file.readSync(bytes) ?? 0), whole: size <= maxBytes };
  } catch (error) {
    if (isMissing(error)) return { bytes: new Uint8Array(), whole: true };
    throw asFailure(error, `read ${path}`);
  }
}
