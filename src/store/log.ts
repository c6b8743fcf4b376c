import { join } from "node:path";
import type { Config } from "../config/schema.ts";
import type { Settings } from "../config/settings.ts";
import { visibleLine } from "../platform/wording.ts";
import type { Redactor } from "../policy/redactor.ts";

export type LogLevel = Config["log"]["level"];

const SEVERITY: readonly LogLevel[] = ["DEBUG", "INFO", "WARNING", "ERROR", "CRITICAL"];

/** The server's own log, `server.log`, shared by all of a person's servers. */
export class Log {
  constructor(private readonly settings: Settings, private readonly redactor: Redactor) {}

  write(level: LogLevel, message: string): void {
    if (SEVERITY.indexOf(level) < SEVERITY.indexOf(this.settings.config.log.level)) return;
    const line = `${new Date().toISOString()} [${level}] ${visibleLine(this.redactor.redact(message))}\n`;
    Deno.writeTextFileSync(join(this.settings.locations.data, "server.log"), line, {
      append: true,
      mode: 0o600,
    });
  }
}
