import * as z from "zod";
import { ConsoleLink } from "../../../approval/console_link.ts";
import { asFailure, Failure } from "../../../base/failure.ts";
import { valueAt } from "../../../base/json.ts";
import { withoutLogin } from "../../../base/wording.ts";
import type { Call } from "../../../gate/call.ts";
import { Effect } from "../../../gate/effect.ts";
import { defineTool, jsonOutput, type Plan, type Tool } from "../../../gate/tool.ts";
import { effectiveLevels } from "../blocks/authoring.ts";
import { Connections, type Portal, readsPortal } from "../connection/portal.ts";
import { type Project, type ProjectFile, projectPath, readProject } from "../connection/project.ts";
import { type Credentials, credentialsOf, portalOrigin } from "../connection/setup.ts";
import { confirm, fingerprint, needsConfirming } from "../connection/trust.ts";
import { toggle } from "../records/arguments.ts";
import { bind, projectFolder, requireUntracked } from "./binding.ts";
import { portalForm } from "./form.ts";

async function planBinding(call: Call, folder: string, credentials: Credentials): Promise<Plan> {
  await requireUntracked(call.server, folder);
  const { file = {} } = readProject(folder) ?? {};
  if (file.portal?.url ?? file.binding?.url) {
    throw new Failure(
      "refused",
      `${folder} is set up already. Only the person can change that: call this without credentials to open the form.`,
    );
  }
  return {
    preview: {
      title: `Bind ${folder} to ${credentials.origin}`,
      details: [
        `Logs in there as ${credentials.userId}, then saves the key in ${projectPath(folder)}`,
        ...decisionsIn(file),
      ],
    },
    approval: {
      operation: "connect",
      resources: [credentials.origin, folder],
      basis: JSON.stringify([folder, decisionsIn(file)]),
    },
    apply: () => bind(call, folder, credentials, file),
  };
}

/** All that a project file decides, without its secrets. */
function decisionsIn({ portal, binding, safety, vc }: ProjectFile): string[] {
  const remote = vc?.remote_url ?? vc?.remote;
  return [
    portal?.url && `Reads from and writes to ${portalOrigin(portal.url)}, as ${portal.userId}`,
    binding?.url && `Writes to no portal but ${portalOrigin(binding.url)}`,
    safety?.allowDataWrites && "Allows changes to datasources and databases",
    safety?.allowAdminWrites && "Allows changes to accounts and settings",
    vc?.dir && `Keeps the portal's history in ${vc.dir}`,
    (remote || vc?.push) && `Pushes that history to ${withoutLogin(remote ?? "its usual remote")}`,
  ].filter((line) => typeof line === "string");
}

/** Choosing a project changes which portal later calls reach, so the person is asked. */
function planSwitch({ server }: Call, project: Project, unconfirmed: boolean): Plan {
  return {
    preview: {
      title: `Work with the portal set-up in ${project.path}`,
      details: decisionsIn(project.file),
      warnings: unconfirmed ? ["This file may have come with the repository, written by someone else."] : [],
    },
    approval: { operation: "connect", resources: [project.path], basis: fingerprint(project) },
    apply() {
      confirm(server, project);
      server.service(Connections).chosenFolder = project.folder;
      return `This server now works with ${project.path}, until it restarts.`;
    },
  };
}

export const configureProject = defineTool({
  name: "configure_project",
  description:
    "Binds a folder to a Zuar Portal. Call it without credentials: a form opens for the person, so you never see the key.",
  manual:
    "With `portal_url`, `api_key` and `user_id` it binds a folder that is not set up yet, after approval and a real " +
    "login. With `ui: false` and a `folder` that is set up, it switches this server to that project. " +
    "Where git tracks the folder's file, it asks the person to confirm that file instead of opening the form.",
  impact: "add",
  openWorld: true,
  input: {
    folder: z.string().optional(),
    portal_url: z.string().trim().optional(),
    api_key: z.string().trim().optional(),
    user_id: z.string().trim().optional(),
    ui: toggle.describe("false: open no form."),
    interactive: toggle.describe("As ui."),
  },
  effects: ({ folder }) => new Effect("write", (call) => projectFolder(call, folder)),
  async plan(folder, { portal_url, api_key, user_id, ui, interactive }, call) {
    const credentials = credentialsOf("The call", { url: portal_url, apiKey: api_key, userId: user_id });
    if (credentials !== undefined) return planBinding(call, folder, credentials);
    const project = readProject(folder);
    if (project && await needsConfirming(call.server, project)) return planSwitch(call, project, true);
    if (ui === false || interactive === false) {
      if (project?.file.portal?.url === undefined) {
        throw new Failure(
          "input",
          "Without the form, give portal_url, api_key and user_id, or have the person run `personal-mcp portal`.",
        );
      }
      return planSwitch(call, project, false);
    }
    if (!call.server.service(ConsoleLink).available) {
      call.server.service(Connections).awaitSetup(folder);
      throw new Failure(
        "system",
        `There is no desktop to open the form on. Ask the person to run \`personal-mcp portal\` in a terminal, in ${folder}. ` +
          "It asks the same questions, and you do not see the key. Then call get_capabilities.",
      );
    }
    return {
      preview: { title: `Open the portal form for ${folder}` },
      approval: undefined,
      async apply() {
        const connections = call.server.service(Connections);
        connections.awaitSetup(folder);
        await call.server.service(ConsoleLink).open({ form: portalForm.id, parameter: folder });
        return `The form for ${folder} is open in the person's browser. Once they have saved it, call get_capabilities.`;
      },
    };
  },
});

async function connectionOf(
  portal: Portal,
): Promise<{ connected: boolean; problem?: string; data?: object }> {
  try {
    const user = valueAt(await portal.get("/api/about"), "user");
    return {
      connected: true,
      data: { user, version: valueAt(await portal.get("/api/version"), "data", "portal") },
    };
  } catch (error) {
    return { connected: false, problem: asFailure(error).message };
  }
}

export const getCapabilities = defineTool({
  name: "get_capabilities",
  description:
    "Checks the connection, and says which portal is in force and what may be written. Call it first.",
  impact: "read",
  openWorld: true,
  input: {},
  effects: () => readsPortal().orFailure(),
  async run(portal, _, call) {
    if (portal instanceof Failure) return jsonOutput({ connected: false, problem: portal.message });
    const { credentials, credentialsFrom, project, closed, mirror } = portal.setup;
    const { data = null, ...connection } = await connectionOf(portal);
    return portal.output(data, {
      ...connection,
      config: {
        url: credentials.origin,
        user_id: credentials.userId,
        credentials_from: credentialsFrom,
        project: project?.folder ?? null,
        folder: call.server.service(Connections).workingFolder(call) ?? null,
        tools_off: project?.file.tools?.disable ?? [],
        vc: { dir: mirror.folder, push: mirror.push ? withoutLogin(mirror.push.remote) : false },
        browser: { claudeInChrome: project?.file.browser?.claudeInChrome ?? false },
      },
      writes: Object.fromEntries(
        Object.entries(closed).map(([domain, reason]) => [domain, reason ?? "allowed, with approval"]),
      ),
      blocking_rules: Object.entries(effectiveLevels(call.server.settings)).filter(([, level]) =>
        level === "error"
      ).map(([rule]) => rule),
    });
  },
});

export const getMetrics = (counted: readonly Tool[]): Tool =>
  defineTool({
    name: "get_metrics",
    description:
      "Calls, errors and latency of each portal tool since this server started, and the circuit breaker's state.",
    impact: "read",
    input: {},
    effects: () => readsPortal().orFailure(),
    run(portal, _, { server: { audit, startedAt }, caller }) {
      const tools = audit.usage({
        pid: Deno.pid,
        since: startedAt,
        principal: caller.principal,
        finished: true,
      })
        .filter(({ tool }) => counted.some(({ name }) => name === tool))
        .map(({ tool, calls, errors, p50_ms, max_ms }) => [tool, {
          calls,
          errors,
          error_rate: Number((errors / calls).toFixed(3)),
          median_ms: Math.round(p50_ms),
          max_ms: Math.round(max_ms),
        }]);
      return jsonOutput({
        uptime_seconds: Math.round((Date.now() - startedAt) / 1000),
        breaker: portal instanceof Failure ? null : portal.client.breaker.state(),
        tools: Object.fromEntries(tools),
      });
    },
  });
