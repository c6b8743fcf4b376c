/** An OpenAI-compatible provider on loopback that plays a script, and objects to what real ones object to. */
import assert from "node:assert/strict";
import { PRESETS } from "../../../src/tools/tasks/presets.ts";
import { Workspace } from "../../support/workspace.ts";

const USAGE = { prompt_tokens: 100, completion_tokens: 20, total_tokens: 120 };
const SSE = { "content-type": "text/event-stream" };

export const chunk = (delta, finish_reason = null) => ({
  id: "chatcmpl-1",
  object: "chat.completion.chunk",
  created: 1,
  model: "test",
  choices: [{ index: 0, delta, finish_reason }],
});

const wire = (events) =>
  events.map((event) => typeof event === "string" ? `${event}\n\n` : `data: ${JSON.stringify(event)}\n\n`)
    .join("");

/** A stream of exactly these events. A string is sent as it is. */
export const events = (...list) => () => new Response(wire(list), { headers: SSE });

export const pieces = (text: string, size = 7) => text.match(new RegExp(`.{1,${size}}`, "gsu")) ?? [];

function turn(deltas, finish, usage) {
  return events(
    chunk({ role: "assistant", content: "" }),
    ...deltas.map((delta) => chunk(delta)),
    chunk({}, finish),
    ...usage ? [{ ...chunk({}), choices: [], usage }] : [],
    "data: [DONE]",
  );
}

export const says = (text: string, { finish = "stop", usage = USAGE } = {}) =>
  turn(pieces(text).map((content) => ({ content })), finish, usage);

/** `list` holds [name, arguments] pairs. Arguments that are a string are sent as they are. */
export function calls(list, { before = [], finish = "tool_calls", usage = USAGE } = {}) {
  const deltas = list.flatMap(([name, args], index) => [
    {
      tool_calls: [{
        index,
        id: `call_${crypto.randomUUID()}`,
        type: "function",
        function: { name, arguments: "" },
      }],
    },
    ...pieces(typeof args === "string" ? args : JSON.stringify(args))
      .map((piece) => ({ tool_calls: [{ index, function: { arguments: piece } }] })),
  ]);
  return turn([...before, ...deltas], finish, usage);
}

export const answers = (status: number, body, headers = {}) => () => Response.json(body, { status, headers });

/** Starts a reply and then sends nothing more. `open` says whether the connection still stands. */
export function stalls() {
  const step = () => {
    step.open = true;
    const body = new ReadableStream({
      start: (stream) => stream.enqueue(new TextEncoder().encode(wire([chunk({ content: "Half a th" })]))),
      cancel: () => void (step.open = false),
    });
    return new Response(body, { headers: SSE });
  };
  step.open = false;
  return step;
}

/** What every provider insists on, and then what one of them does. */
function objection(provider: string, { messages, ...request }, sent: string[]) {
  const replies = messages.filter((message) => message.role === "assistant");
  const made = replies.flatMap((reply) => reply.tool_calls ?? []);
  const answered = messages.filter((message) => message.role === "tool").map((message) =>
    message.tool_call_id
  );
  if (made.some(({ id }) => !id) || String(made.map(({ id }) => id)) !== String(answered)) {
    return "every tool call needs an id and one tool message";
  }
  if (request.tools?.length === 0) return "tools must not be empty";
  if ("max_tokens" in request && "max_completion_tokens" in request) return "only one limit may be given";
  if (messages.some((message) => typeof message.content !== "string")) return "content must be a string";
  const thought = sent.some((text) => text.includes("reasoning_content"));
  if (provider === "deepseek" && thought && replies.some((reply) => !("reasoning_content" in reply))) {
    return "The reasoning_content in the thinking mode must be passed back to the API.";
  }
  if (provider === "groq" && replies.some((reply) => "reasoning_content" in reply || "reasoning" in reply)) {
    return "property 'reasoning_content' is unsupported";
  }
  if (provider === "gemini" && replies.some(({ tool_calls }) => !tool_calls[0].extra_content?.google)) {
    return "Function call is missing a thought_signature";
  }
  if (provider === "ollama" && "tool_choice" in request) return "tool_choice is not supported";
  try {
    for (const call of made) JSON.parse(call.function.arguments);
  } catch {
    return "invalid tool call arguments";
  }
}

export class TestProvider {
  /** Those of the current script. */
  requests = [];
  #script = [];
  #sent: string[] = [];
  #stop = new AbortController();
  #server = Deno.serve(
    { hostname: "127.0.0.1", port: 0, signal: this.#stop.signal, onListen() {} },
    (request) => this.#answer(request),
  );
  origin = `http://127.0.0.1:${this.#server.addr.port}`;

  /** Each step answers one request. */
  play(...script) {
    [this.#script, this.requests, this.#sent] = [script, [], []];
  }

  /** What the tools told the model, as of its latest request. */
  get toolResults() {
    return this.requests.at(-1).body.messages.filter(({ role }) => role === "tool").map(({ content }) =>
      content
    );
  }

  /** A config in which every provider, the presets too, is this one. */
  config({ providers = {}, ...tasks } = {}) {
    const ids = [...Object.keys(PRESETS), "test", ...Object.keys(providers)];
    const redirected = ids.map((id) => [id, { base_url: `${this.origin}/${id}/v1`, ...providers[id] }]);
    const defaults = { enabled: true, default_provider: "test", default_model: "small", max_per_hour: 1000 };
    return { tasks: { ...defaults, ...tasks, providers: Object.fromEntries(redirected) } };
  }

  workspace({ files = {}, tasks = {}, keys = {}, config = {} } = {}) {
    const ws = new Workspace({ files, config: { ...config, ...this.config(tasks) } });
    const secrets = Object.entries(keys).map(([id, key]) => [`provider:${id}`, key]);
    if (secrets.length) {
      ws.write("../.personal-mcp/secrets.json", JSON.stringify(Object.fromEntries(secrets)));
    }
    return ws;
  }

  async #answer(request: Request) {
    const { pathname } = new URL(request.url);
    const [, provider, path] = /^\/([^/]+)\/v1(\/chat\/completions|\/models)$/.exec(pathname) ?? [];
    if (!provider) return new Response("404 page not found", { status: 404 });
    const body = request.method === "POST" ? await request.json() : undefined;
    this.requests.push({
      provider,
      path,
      body,
      headers: Object.fromEntries(request.headers),
      at: Date.now(),
    });
    const message = (body && objection(provider, body, this.#sent)) ??
      (this.#script.length ? undefined : "no script left");
    if (message) return Response.json({ error: { message, type: "invalid_request_error" } }, { status: 400 });
    const step = this.#script.shift();
    const response = await step();
    if (step.open === undefined) this.#sent.push(await response.clone().text());
    return response;
  }

  async [Symbol.asyncDispose]() {
    this.#stop.abort();
    await this.#server.finished;
  }
}

/** Runs a task to its end and returns its result. */
export async function delegate(agent, args = {}) {
  const { text, isError } = await agent.call("run_task", { prompt: "Do it.", wait_seconds: 50, ...args });
  assert.match(text, /^\{/);
  const result = JSON.parse(text);
  assert.equal(isError, !["completed", "queued", "running"].includes(result.status));
  return result;
}
