import type { Call } from "../../gate/call.ts";
import { defineTool } from "../../gate/tool.ts";
import { lstatIfExists } from "../../platform/real_path.ts";
import { VERSION } from "../../platform/self.ts";
import { runToEnd } from "../../processes/child.ts";
import { findHelper } from "../../processes/helper_program.ts";
import { auditTotals } from "./figures.ts";
import { untagged } from "./untagged.ts";

const MASK = "***";
const SECRET_KEY = /(password|passphrase|secret|token|key|authorization|headers)$/i;
/** A URL's user and password, and the values in its query. */
const URL_SECRETS = /(?<=^[a-z][\w+.-]*:\/\/)[^/]*(?=@)|(?<=[?&][^=&]+=)[^&]+/gi;

/** Secrets do not belong in the config, but they get there. They are masked even with scanning off. */
function masked(value: unknown, { server }: Call): string {
  const json = JSON.stringify(value, (key, item: unknown) => {
    if (SECRET_KEY.test(key) && typeof item !== "number" && typeof item !== "boolean") return item && MASK;
    return typeof item === "string" && item.includes("://") ? item.replace(URL_SECRETS, MASK) : item;
  }, 2);
  return untagged(server.recordRedactor.redact(json));
}

/** The first line that a program prints for its version, or null if it is not installed. */
async function versionOf(name: string, flag: string, { server, signal }: Call): Promise<string | null> {
  const found = await findHelper(name, server);
  if (found === undefined) return null;
  // Away from any project, whose files could tell a version manager what to start.
  const launch = { ...found, args: [flag], cwd: server.settings.locations.data };
  const run = await runToEnd(launch, { timeoutMs: 10_000, maxBytes: 2000, signal }).catch(() => undefined);
  if (run?.code !== 0) return `${found.program} does not run`;
  return (run.stdout.text(server.redactor) || run.stderr.text(server.redactor)).trim().split(
    /\r?\n/,
    1,
  )[0] ?? "";
}

export const healthConfig = defineTool({
  name: "health_config",
  description: "The config in effect.",
  manual: "Secrets are masked.",
  impact: "read",
  input: {},
  run: (_, _args, call) => masked(call.config, call),
});

export const getCapabilities = defineTool({
  name: "get_capabilities",
  description: "This server's tool groups, folders, limits, approval channels and confinement.",
  impact: "read",
  input: {},
  async run(_, _args, call) {
    const { server, caller, paths: { rules }, config: { security, shell, approval } } = call;
    const { settings } = server;
    const { Confinement } = await import("../../commands/confinement/confinement.ts");
    const limitsIn = (name: string, section: object) =>
      Object.entries(section).filter(([key]) => /^(max|rate_limit)_/.test(key)).map((
        [key, value],
      ) => [`${name}.${key}`, value]);
    return masked({
      version: VERSION,
      transport: server.transport,
      read_only: settings.readOnly,
      groups: Object.fromEntries(settings.groups),
      tools: server.tools.size,
      roots: rules.roots,
      readonly_roots: rules.readonly,
      limits: Object.fromEntries([...limitsIn("security", security), ...limitsIn("shell", shell)]),
      approval: { channels: approval.channels, client_can_ask: caller.canAsk ?? false },
      commands: settings.groups.has("shell") ? await server.service(Confinement).status() : "off",
      secret_scanning: security.secret_scanning_enabled,
    }, call);
  },
});

export const mcpDiag = defineTool({
  name: "mcp_diag",
  description: "This server's versions, paths and warnings.",
  impact: "read",
  input: {},
  async run(_, _args, call) {
    const { locations, groups, warnings } = call.server.settings;
    const programs = Object.entries({ node: "--version", npm: "--version", git: "--version", ssh: "-V" });
    const versions = await Promise.all(
      programs.map(async ([name, flag]) => [name, await versionOf(name, flag, call)]),
    );
    return masked({
      timestamp: new Date().toISOString(),
      version: VERSION,
      deno: Deno.version.deno,
      ...Object.fromEntries(versions),
      os: `${Deno.build.os} ${Deno.osRelease()}`,
      hostname: Deno.hostname(),
      config_path: locations.configFile,
      config_exists: lstatIfExists(locations.configFile) !== undefined,
      data_dir: locations.data,
      database: locations.database,
      log: call.server.log.file,
      allowed_paths: call.paths.rules.roots,
      ssh_enabled: groups.has("ssh"),
      shell_enabled: groups.has("shell"),
      warnings,
      audit: auditTotals(call),
    }, call);
  },
});

export const mcpListTools = defineTool({
  name: "mcp_list_tools",
  description: "List this server's tools.",
  impact: "read",
  input: {},
  run: (_, _args, { server }) =>
    [...server.tools.values()].map(({ name, description }) => `- ${name}: ${description}`).join("\n"),
});
