import type { Host } from "../platform/host.ts";
import type { PathRules } from "../policy/paths.ts";
import type { Config } from "./schema.ts";

export const GROUP_NAMES = [
  "files",
  "permissions",
  "history",
  "shell",
  "ssh",
  "journal",
  "projects",
  "health",
  "tasks",
  "portal",
] as const;

export type GroupName = typeof GROUP_NAMES[number];

/** What the command line adds to the config file. */
export interface Overrides {
  readonly config?: string;
  readonly folders?: readonly string[];
  readonly readOnly?: boolean;
  readonly tools?: readonly string[];
  readonly disableTools?: readonly string[];
}

/** Where our own state lies. All of it is closed to tools. */
export interface Locations {
  /** `PERSONAL_MCP_HOME`. */
  readonly home: string;
  readonly configFile: string;
  readonly data: string;
  readonly database: string;
  /** Before-images and staging: the only part of our state that workers can reach. */
  readonly history: string;
  /** What confined commands have for /tmp. It alone is open to tools. */
  readonly scratch: string;
}

/** The config file and the command line, checked and resolved against this machine. */
export interface Settings {
  readonly host: Host;
  readonly overrides: Overrides;
  readonly config: Config;
  readonly locations: Locations;
  readonly pathRules: PathRules;
  /** What links such as ~/.bashrc point to. These run later too, whatever they are called. */
  readonly linkedStartUpFiles: readonly string[];
  readonly readOnly: boolean;
  /** The groups that are on: whole, or only their everyday tools (`--tools core`). */
  readonly groups: ReadonlyMap<GroupName, "all" | "core">;
  /** Harmless oddities, such as a root that does not exist, for the log and `doctor`. */
  readonly warnings: readonly string[];
}
