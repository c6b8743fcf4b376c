import type { Settings } from "../config/settings.ts";
import type { PathPolicy } from "../policy/paths.ts";
import type { Redactor } from "../policy/redactor.ts";
import type { Audit } from "../store/audit.ts";
import type { Log } from "../store/log.ts";
import type { Transport } from "../store/servers.ts";
import type { Service } from "./runtime.ts";
import type { Tool } from "./tool.ts";

/** The part of the `Runtime` that a tool sees. It has no workers and no store, and can only read the audit. */
export interface Server {
  readonly serverId: string;
  readonly transport: Transport;
  readonly startedAt: number;
  readonly settings: Settings;
  readonly tools: ReadonlyMap<string, Tool>;
  readonly paths: PathPolicy;
  /** For output. It does nothing when the person turned scanning off. */
  readonly redactor: Redactor;
  /** For what we store: always on. */
  readonly recordRedactor: Redactor;
  readonly audit: Pick<Audit, "list" | "rows" | "count" | "usage">;
  readonly log: Log;
  /** This server's one instance of a class, made on first use. Its `close`, if any, runs at shutdown. */
  service<T extends object>(service: Service<T>): T;
}
