/** Turns the catalogue into an SDK server. One serves one connection, of any protocol revision. */
import {
  type jsonSchemaValidator,
  ProtocolError,
  ProtocolErrorCode,
  ResourceNotFoundError,
  Server,
  type ServerContext,
  type Tool as ListedTool,
} from "@modelcontextprotocol/server";
import { listing } from "../gate/listing.ts";
import type { Runtime } from "../gate/runtime.ts";
import type { Tool } from "../gate/tool.ts";
import { NAME, VERSION } from "../platform/self.ts";
import { loadGroups } from "../tools/catalogue.ts";
import { callTool, type Identity, STARTER } from "./tool_call.ts";

const INSTRUCTIONS =
  `This server works in the folders that the person allowed on their computer. Use absolute paths.
The person approves each change, and a batch as one, so batch related ones. dry_run previews without asking.
On "permission_required" nothing has changed: pass on its message, wait, then repeat the same call. Never guess a code.
Refusals are the person's policy: report them, do not work around them.
[REDACTED:…] stands for a secret; leave it in place when you edit and the real value is kept.`;

/** We check the one form that we send ourselves, so the SDK need not build its default validator. */
const NO_VALIDATOR: jsonSchemaValidator = {
  getValidator() {
    throw new Error("personal-mcp validates with zod");
  },
};

export interface McpOptions {
  readonly runtime: Runtime;
  /** Left out, the caller is whoever started the process. */
  callerOf?(context: ServerContext): Identity;
}

async function listed(tool: Tool, { settings }: Runtime): Promise<ListedTool> {
  const note = await tool.localNote?.(settings);
  return { ...listing(tool), ...note && { description: `${tool.description} ${note}` } } as ListedTool;
}

function servePrompts(server: Server, runtime: Runtime): void {
  const prompts = async () => (await loadGroups(runtime.settings)).flatMap((group) => group.prompts ?? []);
  server.setRequestHandler("prompts/list", async () => ({
    prompts: (await prompts()).map(({ name, description, arguments: given }) => ({
      name,
      description,
      arguments: [...given],
    })),
  }));
  server.setRequestHandler("completion/complete", () => ({ completion: { values: [] } }));
  server.setRequestHandler("prompts/get", async ({ params: { name, arguments: args = {} } }) => {
    const prompt = (await prompts()).find((known) => known.name === name);
    if (!prompt) throw new ProtocolError(ProtocolErrorCode.InvalidParams, `There is no prompt ${name}.`);
    const missing = prompt.arguments.find((argument) => argument.required && !args[argument.name]);
    if (missing) {
      throw new ProtocolError(ProtocolErrorCode.InvalidParams, `${name} needs the argument ${missing.name}.`);
    }
    return { messages: [{ role: "user", content: { type: "text", text: prompt.render(args) } }] };
  });
}

function serveResources(server: Server, runtime: Runtime): void {
  const resources = async () =>
    (await loadGroups(runtime.settings)).flatMap((group) => group.resources ?? []);
  server.setRequestHandler(
    "resources/list",
    async () => ({ resources: (await resources()).map(({ text: _, ...listed }) => listed) }),
  );
  // Our resources never change, so a subscription has nothing to report.
  server.setRequestHandler("resources/subscribe", () => ({}));
  server.setRequestHandler("resources/unsubscribe", () => ({}));
  server.setRequestHandler("resources/templates/list", () => ({ resourceTemplates: [] }));
  server.setRequestHandler("resources/read", async ({ params: { uri } }) => {
    const resource = (await resources()).find((known) => known.uri === uri);
    if (!resource) throw new ResourceNotFoundError(uri);
    return { contents: [{ uri, mimeType: resource.mimeType, text: resource.text }] };
  });
}

export function createMcpServer({ runtime, callerOf }: McpOptions): Server {
  const server = new Server({ name: NAME, version: VERSION }, {
    capabilities: {
      tools: { listChanged: true },
      prompts: {},
      resources: { subscribe: true },
      completions: {},
      logging: {},
    },
    instructions: INSTRUCTIONS,
    jsonSchemaValidator: NO_VALIDATOR,
  });
  server.setRequestHandler(
    "tools/list",
    async () => ({
      tools: await Promise.all([...runtime.tools.values()].map((tool) => listed(tool, runtime))),
    }),
  );
  server.setRequestHandler(
    "tools/call",
    ({ params }, context) =>
      callTool(params, context, { server, runtime, ...callerOf?.(context) ?? STARTER }),
  );
  servePrompts(server, runtime);
  serveResources(server, runtime);
  return server;
}
