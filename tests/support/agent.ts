import assert from "node:assert/strict";
import { Client } from "@modelcontextprotocol/client";

export type Answer = "once" | "session" | "deny" | "decline" | "cancel";

export interface AgentOptions {
  /** "v2" (the default) pins the 2026-07-28 revision; "v1" is the older SDK. */
  sdk?: "v1" | "v2";
  /** What the client calls itself. */
  name?: string;
  /** How the person answers elicitation. Left out, the client does not declare it. */
  approve?: Answer | ((message: string) => Answer | Promise<Answer>);
}

/** A real MCP client, with the person's answers scripted. */
export class Agent {
  /** Every elicitation request so far. */
  prompts: { message: string; choices: string[] }[] = [];
  /** The `decision` field of the latest form. */
  field;
  client;
  approve;

  static async connect(transport, { sdk = "v2", name = "tests", approve }: AgentOptions = {}) {
    const agent = new Agent();
    agent.approve = approve;
    const info = { name, version: "1" };
    const capabilities = approve ? { elicitation: { form: {} } } : {};
    let elicit = "elicitation/create";
    if (sdk === "v1") {
      agent.client = new (await import("@modelcontextprotocol/sdk/client/index.js")).Client(info, {
        capabilities,
      });
      elicit = (await import("@modelcontextprotocol/sdk/types.js")).ElicitRequestSchema;
    } else {
      agent.client = new Client(info, { capabilities, versionNegotiation: { mode: { pin: "2026-07-28" } } });
    }
    if (approve) agent.client.setRequestHandler(elicit, ({ params }) => agent.#answer(params));
    await agent.client.connect(transport);
    return agent;
  }

  async #answer({ message, requestedSchema }) {
    const { decision: field } = requestedSchema.properties;
    const choices = ["once", "session", "deny"].filter((choice) => field.enum.includes(choice));
    this.prompts.push({ message, choices });
    this.field = field;
    const decision = typeof this.approve === "function" ? await this.approve(message) : this.approve;
    return decision === "decline" || decision === "cancel"
      ? { action: decision }
      : { action: "accept", content: decision ? { decision } : {} };
  }

  /** `options` are the SDK's request options: signal, onprogress, timeout. */
  async call(name: string, args = {}, options = {}) {
    const request = { name, arguments: args };
    const result = this.client instanceof Client
      ? await this.client.callTool(request, options)
      : await this.client.callTool(request, undefined, options);
    const text = result.content.filter((part) => part.type === "text").map((part) => part.text).join("\n");
    return { text, isError: result.isError === true, content: result.content };
  }

  /** The text of a call that must succeed. */
  async ok(name: string, args = {}, options = {}) {
    const { text, isError } = await this.call(name, args, options);
    assert.ok(!isError, `${name} failed: ${text}`);
    return text;
  }

  async json(name: string, args = {}) {
    const { text, isError, content } = await this.call(name, args);
    assert.ok(!isError, `${name} failed: ${text}`);
    return JSON.parse(content[0].text);
  }

  /** The text of a call that must fail, in the way that `pattern` says. */
  async fails(name: string, args, pattern: RegExp) {
    const { text, isError } = await this.call(name, args);
    assert.ok(isError, `${name} succeeded: ${text}`);
    assert.match(text, pattern);
    return text;
  }

  /** The `permission_required` ticket that a call must return. */
  async ticket(name: string, args) {
    const text = await this.fails(name, args, /"permission_required"/);
    return JSON.parse(text.slice(text.lastIndexOf('{"status"')));
  }

  async tools() {
    return (await this.client.listTools()).tools;
  }

  close() {
    return this.client.close();
  }
}
