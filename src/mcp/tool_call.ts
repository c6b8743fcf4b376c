/** Takes one `tools/call` request through the gate, asking the person on the way if need be. */
import type { CallToolResult, InputRequiredResult, Server } from "@modelcontextprotocol/server";
import { LOCAL } from "../base/principal.ts";
import { type CallResult, Gate } from "../gate/gate.ts";
import type { Runtime } from "../gate/runtime.ts";
import { type Answered, answerIn, ClientForm, clientName } from "./elicitation.ts";
import { MAX_RESULT_LINES } from "./known_hosts.ts";
import { progressReporter } from "./progress.ts";
import type { RequestContext } from "./request_context.ts";

export interface Identity {
  readonly principal: string;
  /** Whether an answer to a form from this client counts as the person's. */
  readonly canAsk: boolean;
}

/** Whoever started the process. */
export const STARTER: Identity = { principal: LOCAL, canAsk: true };

function toolResult({ text, remarks, media, isError }: CallResult): CallToolResult {
  const texts = (remarks ? [text, remarks] : [text]).map((text) => ({ type: "text" as const, text }));
  return { content: [...media, ...texts], ...isError && { isError } };
}

export async function callTool(
  params: { readonly name: string; readonly arguments?: unknown },
  context: RequestContext,
  { server, runtime, principal, canAsk }: Identity & { server: Server; runtime: Runtime },
): Promise<CallToolResult | InputRequiredResult> {
  const progress = progressReporter(context);
  const form = canAsk ? ClientForm.of(server, context, runtime) : undefined;
  const client = clientName(server, context);
  const call = ({ answer, waitedMs }: Answered) =>
    runtime.service(Gate).call(params.name, params.arguments, {
      principal,
      canAsk: form !== undefined,
      form,
      client,
      maxLines: MAX_RESULT_LINES.get(client),
      signal: context.mcpReq.signal,
      progress: progress?.report,
      answer,
      waitedMs,
    });
  try {
    let result = await call({ answer: answerIn(context) });
    while (result.ask && form) {
      if (form.isInResult) return form.asResult(result.ask);
      result = await call(await form.send(result.ask, principal));
    }
    return toolResult(result);
  } finally {
    progress?.stop();
  }
}
