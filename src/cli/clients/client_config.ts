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
import { NAME } from "../../platform/self.ts";
import { parseToml, withTomlTable } from "./toml.ts";

/** One server, as a client's file describes it. */
export type Entry = Readonly<Record<string, unknown>>;

interface Client {
  readonly title: string;
  /** The key that holds the servers. */
  readonly section: string;
  /** What this client needs in an entry besides the command. */
  readonly extras?: Entry;
  /** It can read files and run commands by itself, outside our rules. */
  readonly hasOwnTools: boolean;
}

/** Codex passes on only the variables that it is told to. Dialogs and SSH agents need these. */
const DESKTOP_VARIABLES = [
  "DISPLAY",
  "WAYLAND_DISPLAY",
  "XAUTHORITY",
  "XDG_RUNTIME_DIR",
  "DBUS_SESSION_BUS_ADDRESS",
  "SSH_AUTH_SOCK",
];

const CLIENTS: Readonly<Record<ClientName, Client>> = {
  "claude-desktop": { title: "Claude Desktop", section: "mcpServers", hasOwnTools: false },
  "claude-code": {
    title: "Claude Code",
    section: "mcpServers",
    extras: { type: "stdio" },
    hasOwnTools: true,
  },
  cursor: { title: "Cursor", section: "mcpServers", extras: { type: "stdio" }, hasOwnTools: true },
  vscode: { title: "VS Code", section: "servers", extras: { type: "stdio" }, hasOwnTools: true },
  codex: {
    title: "Codex",
    section: "mcp_servers",
    extras: { env_vars: DESKTOP_VARIABLES },
    hasOwnTools: true,
  },
  gemini: { title: "Gemini CLI", section: "mcpServers", hasOwnTools: true },
};

export function namesIn(folder: string): string[] {
  return existsSync(folder) ? readdirSync(folder).sort() : [];
}

/** One client's file of servers, which need not exist yet. */
export class ClientConfig {
  readonly client: Client;

  constructor(readonly name: ClientName, readonly path: string) {
    this.client = CLIENTS[name];
  }

  /** The files of every client that has been run on this machine. */
  static found(host: Host): ClientConfig[] {
    return CLIENT_NAMES.flatMap((name) => ClientConfig.#all(name, host)).filter((config) => config.#isInUse);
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
    const { section } = this.client;
    const servers = this.#isToml ? parseToml(text, path)[section] : new Jsonc(text, path).get([section]);
    return Object.fromEntries(Object.entries(servers ?? {}).map(([name, entry]) => [name, Object(entry)]));
  }

  /** Makes our entry `entry`, or removes it, after copying the file to a backup beside it. */
  write(entry: Entry | undefined): { changed: boolean; backup?: string } {
    const old = this.servers()[NAME];
    if (isDeepStrictEqual(old, entry)) return { changed: false };
    const file = new TextFile(this.path);
    const key = [this.client.section, NAME] as const;
    const text = this.#isToml
      ? withTomlTable(file, key, entry)
      : withJsonEntry(new Jsonc(file.text, file.path), key, entry);
    const backup = file.exists
      ? `${this.path}.${new Date().toISOString().replace(/\D/g, "")}.bak`
      : undefined;
    if (backup) file.copyTo(backup);
    file.replace(text);
    return { changed: true, backup };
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
