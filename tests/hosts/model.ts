/** A model on loopback that makes the calls of a script, one a turn, and keeps what each host sent back. */
import { Buffer } from "node:buffer";

export const DONE = "The script is finished.";
/** Ends a search for a tool that never comes. */
const MAX_MESSAGES = 100;

/** One of our tools, and its arguments. */
export type Step = [tool: string, args: Record<string, unknown>];

export interface Received {
  text: string;
  images: { mimeType: string; bytes: Buffer }[];
}

const image = (mimeType, data) => ({ mimeType, bytes: Buffer.from(data, "base64") });
const textOf = (parts) => parts.flatMap((part) => part.text ?? []).join("\n");
const asParts = (content) => typeof content === "string" ? [{ text: content }] : content ?? [];
const named = (tools, tool) =>
  tools.find(({ name }) => name.endsWith(`_${tool}`) && name.includes("personal"))?.name;

function stream(events) {
  const lines = events.map((event) =>
    `${event.type ? `event: ${event.type}\n` : ""}data: ${JSON.stringify(event)}\n\n`
  );
  return new Response(lines.join(""), { headers: { "content-type": "text/event-stream" } });
}

/** For each API: the call that takes a step, the results so far, and a reply that makes a call or ends the turn. */
const ANTHROPIC = {
  call({ tools = [], messages }, [tool, args]) {
    const name = named(tools, tool);
    if (name) return { name, args, id: "step" };
    // Claude Code offers an MCP tool only after a search for it, which also waits for the server to start.
    const canSearch = tools.some(({ name }) => name === "ToolSearch") && messages.length < MAX_MESSAGES;
    return canSearch && { name: "ToolSearch", args: { query: tool, max_results: 5 }, id: "search" };
  },
  results: (body) =>
    body.messages.flatMap(({ content }) => asParts(content)).filter(({ tool_use_id }) =>
      tool_use_id?.startsWith("step")
    )
      .map(({ content }) => ({
        text: textOf(asParts(content)),
        images: asParts(content).filter(({ type }) => type === "image")
          .map(({ source }) => image(source.media_type, source.data)),
      })),
  reply(call, turn) {
    const usage = { input_tokens: 1, output_tokens: 1 };
    const [content_block, delta] = call
      ? [
        { type: "tool_use", id: `${call.id}_${turn}`, name: call.name, input: {} },
        { type: "input_json_delta", partial_json: JSON.stringify(call.args) },
      ]
      : [{ type: "text", text: "" }, { type: "text_delta", text: DONE }];
    return stream([
      {
        type: "message_start",
        message: {
          id: `msg_${turn}`,
          type: "message",
          role: "assistant",
          model: "scripted",
          content: [],
          usage,
        },
      },
      { type: "content_block_start", index: 0, content_block },
      { type: "content_block_delta", index: 0, delta },
      { type: "content_block_stop", index: 0 },
      { type: "message_delta", delta: { stop_reason: call ? "tool_use" : "end_turn" }, usage },
      { type: "message_stop" },
    ]);
  },
};

const RESPONSES = {
  call: (body, [tool, args]) =>
    JSON.stringify(body).includes("mcp__personal_mcp") && { name: `mcp__personal_mcp__${tool}`, args },
  results: (body) =>
    body.input.filter(({ type }) => type?.endsWith("call_output")).map(({ output }) => ({
      text: textOf(asParts(output)),
      images: asParts(output).filter(({ type }) => type === "input_image")
        .map(({ image_url }) => image(.../^data:(.*?);base64,(.*)/s.exec(image_url).slice(1))),
    })),
  reply(call, turn) {
    // Codex offers MCP tools inside its JavaScript tool.
    const input = call && `// @exec: {"yield_time_ms": 120000}
      const { content } = await tools.${call.name}(${JSON.stringify(call.args)});
      for (const part of content) part.type === "image" ? image(part) : text(part.text);`;
    const item = call ? { type: "custom_tool_call", call_id: `call_${turn}`, name: "exec", input } : {
      type: "message",
      role: "assistant",
      id: `msg_${turn}`,
      content: [{ type: "output_text", text: DONE }],
    };
    return stream([
      { type: "response.created", response: { id: `resp_${turn}` } },
      { type: "response.output_item.done", item },
      { type: "response.completed", response: { id: `resp_${turn}` } },
    ]);
  },
};

const GEMINI = {
  call({ tools = [] }, [tool, args]) {
    const name = named(tools.flatMap((group) => group.functionDeclarations ?? []), tool);
    // Gemini CLI adds this argument to every schema, so its models send it.
    return name && { name, args: { ...args, wait_for_previous: true } };
  },
  results: (body) =>
    body.contents.filter(({ parts }) => parts.some((part) => part.functionResponse)).map(({ parts }) => {
      const all = parts.flatMap((part) => [part, ...part.functionResponse?.parts ?? []]);
      return {
        text: all.flatMap((part) => part.text ?? Object.values(part.functionResponse?.response ?? {})).join(
          "\n",
        ),
        images: all.flatMap(({ inlineData }) =>
          inlineData ? image(inlineData.mimeType, inlineData.data) : []
        ),
      };
    }),
  reply(call) {
    const part = call ? { functionCall: call } : { text: DONE };
    return stream([{ candidates: [{ content: { role: "model", parts: [part] }, finishReason: "STOP" }] }]);
  },
};

const APIS = [[/\/messages$/, ANTHROPIC], [/\/responses$/, RESPONSES], [/:streamGenerateContent$/, GEMINI]];

/** Use it with `await using`. */
export class ScriptedModel {
  /** Set it before the host starts. */
  script: Step[] = [];
  /** What the model was sent for each step, when it first saw that result. */
  received: Received[] = [];
  /** The body of every request. */
  requests = [];
  /** Takes the place of `script` where several agents talk to the model: gives the call that answers a request. */
  choose?: (body) => { name: string; args: object; id: string } | undefined;
  #server = Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {} }, (request) => this.#answer(request));
  url = `http://127.0.0.1:${this.#server.addr.port}`;

  async #answer(request: Request) {
    const api = APIS.find(([path]) => path.test(new URL(request.url).pathname))?.[1];
    if (!api) return Response.json({}, { status: 404 });
    const body = await request.json();
    this.requests.push(body);
    if (this.choose) return api.reply(this.choose(body), this.requests.length);
    const results = api.results(body);
    this.received.push(...results.slice(this.received.length));
    const step = this.script[results.length];
    // A request without our tools is the host's own, such as for a title.
    return api.reply(step && api.call(body, step), this.requests.length);
  }

  [Symbol.asyncDispose]() {
    return this.#server.shutdown();
  }
}
