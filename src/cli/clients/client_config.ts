/** The MCP clients that we know, and our entry in their files. */
import { existsSync, readdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { Failure } from "../../base/failure.ts";
import { Jsonc } from "../../config/jsonc.ts";
import { TextFile } from "../../config/text_file.ts";
import {
  CLAUDE_DESKTOP_FILE,
  CLIENT_NAMES,
  clientFiles,
  type ClientName,
} from "../../platform/client_files.ts";
import type { Host } from "../../platform/host.ts";
import { findProgram } from "../../platform/programs.ts";
import { NAME } from "../../platform/self.ts";
import { parseToml, withTomlTable } from "./toml.ts";
import { CODEX_STRIPPING, GEMINI_STRIPPING, type Stripping } from "./variables.ts";

/** One server, as a client's file describes it. */
export type Entry = Readonly<Record<string, unknown>>;

/** Turns an entry into one with `command`, `args` and `env`, and back. */
interface Shape {
  read(stored: Entry): Entry;
  write(entry: Entry): Entry;
}

interface Client {
  readonly title: string;
  /** Its command, by which it is found before it has ever been started. */
  readonly program?: string;
  /** The key that holds the servers. */
  readonly section: string;
  /** What this client needs in an entry besides the command. */
  readonly extras?: Entry;
  readonly shape?: Shape;
  readonly stripping?: Stripping;
  /** What an entry needs for the client not to ask before each of our tools. */
  readonly preApproval?: Entry;
  /** It can read files and run commands by itself, outside our rules. */
  readonly hasOwnTools: boolean;
}

/** opencode has the program and its arguments in one list. */
const OPENCODE_SHAPE: Shape = {
  read({ command, environment, ...rest }) {
    const [program, ...args] = [command ?? []].flat();
    return {
      ...rest,
      ...program !== undefined && { command: program, args },
      ...environment ? { env: environment } : {},
    };
  },
  write: ({ command, args, env, ...rest }) => ({
    ...rest,
    command: [command, args].flat(),
    ...env ? { environment: env } : {},
  }),
};

const CLIENTS: Readonly<Record<ClientName, Client>> = {
  "claude-desktop": { title: "Claude Desktop", section: "mcpServers", hasOwnTools: false },
  "claude-code": {
    title: "Claude Code",
    program: "claude",
    section: "mcpServers",
    extras: { type: "stdio" },
    hasOwnTools: true,
  },
  cursor: {
    title: "Cursor",
    program: "cursor",
    section: "mcpServers",
    extras: { type: "stdio" },
    hasOwnTools: true,
  },
  vscode: {
    title: "VS Code",
    program: "code",
    section: "servers",
    extras: { type: "stdio" },
    hasOwnTools: true,
  },
  codex: {
    title: "Codex",
    program: "codex",
    section: "mcp_servers",
    // Unless the server is required, `codex exec` starts without its tools.
    extras: { required: true, startup_timeout_sec: 30 },
    stripping: CODEX_STRIPPING,
    preApproval: { default_tools_approval_mode: "approve" },
    hasOwnTools: true,
  },
  gemini: {
    title: "Gemini CLI",
    program: "gemini",
    section: "mcpServers",
    stripping: GEMINI_STRIPPING,
    preApproval: { trust: true },
    hasOwnTools: true,
  },
  opencode: {
    title: "opencode",
    program: "opencode",
    section: "mcp",
    extras: { type: "local" },
    shape: OPENCODE_SHAPE,
    hasOwnTools: true,
  },
};

/** Returns the path of the backup, which is made beside the file if there was one. */
export function replaceWithBackup(file: TextFile, text: string): string | undefined {
  const backup = file.exists ? `${file.path}.${new Date().toISOString().replace(/\D/g, "")}.bak` : undefined;
  if (backup) file.copyTo(backup);
  file.replace(text);
  return backup;
}

export function namesIn(folder: string): string[] {
  return existsSync(folder) ? readdirSync(folder).sort() : [];
}

/** One client's file of servers, which need not exist yet. */
export class ClientConfig {
  readonly client: Client;

  constructor(readonly name: ClientName, readonly path: string) {
    this.client = CLIENTS[name];
  }

  /** The files of every client that has been run on this machine, or is on PATH. */
  static found(host: Host): ClientConfig[] {
    const env = { PATH: host.env("PATH") ?? "" };
    return CLIENT_NAMES.flatMap((name) => ClientConfig.#all(name, host)).filter((config) =>
      config.#isInUse || (config.client.program && findProgram(config.client.program, env))
    );
  }

  /** One client's existing files, or its default locations if it has not been run. */
  static of(name: ClientName, host: Host): ClientConfig[] {
    const all = ClientConfig.#all(name, host);
    const inUse = all.filter((config) => config.#isInUse);
    return inUse.length > 0 ? inUse : all;
  }

  /** A second Claude Desktop, started with `--user-data-dir`. */
  static inDataFolder(folder: string): ClientConfig {
    return new ClientConfig("claude-desktop", join(folder, CLAUDE_DESKTOP_FILE));
  }

  static #all(name: ClientName, host: Host): ClientConfig[] {
    return clientFiles(name, host, namesIn).map((path) => new ClientConfig(name, path));
  }

  get #isInUse(): boolean {
    // Claude Code's file is directly in the home folder, which always exists.
    return existsSync(this.name === "claude-code" ? this.path : dirname(this.path));
  }

  get #isToml(): boolean {
    return this.path.endsWith(".toml");
  }

  servers(): Record<string, Entry> {
    const { text, path, encoding } = new TextFile(this.path);
    if (encoding !== "utf-8") {
      throw new Failure("config", `${path} is saved as ${encoding}. Save it as UTF-8 first.`);
    }
    const { section, shape } = this.client;
    const servers = this.#isToml ? parseToml(text, path)[section] : new Jsonc(text, path).get([section]);
    return Object.fromEntries(
      Object.entries(servers ?? {}).map((
        [name, entry],
      ) => [name, shape ? shape.read(Object(entry)) : Object(entry)]),
    );
  }

  /** Makes our entry `entry`, or removes it, after copying the file to a backup beside it. */
  write(entry: Entry | undefined): { changed: boolean; backup?: string } {
    const old = this.servers()[NAME];
    if (isDeepStrictEqual(old, entry)) return { changed: false };
    const file = new TextFile(this.path);
    const key = [this.client.section, NAME] as const;
    const stored = entry && (this.client.shape?.write(entry) ?? entry);
    const text = this.#isToml
      ? withTomlTable(file, key, stored)
      : withJsonEntry(new Jsonc(file.text, file.path), key, stored);
    return { changed: true, backup: replaceWithBackup(file, text) };
  }
}

/** Key by key, so that comments inside the entry stay too. */
function withJsonEntry(json: Jsonc, key: readonly string[], entry: Entry | undefined): string {
  const old = json.get(key);
  if (entry === undefined) return json.remove(key).text;
  if (old?.constructor !== Object) return json.set(key, entry).text;
  for (const name of Object.keys({ ...old, ...entry })) {
    const path = [...key, name];
    if (!(name in entry)) json = json.remove(path);
    else if (!isDeepStrictEqual(json.get(path), entry[name])) json = json.set(path, entry[name]);
  }
  return json.text;
}
