/** Asking the person through the client's own form. */
import {
  inputRequired,
  type InputRequiredResult,
  inputResponse,
  type JSONRPCResponse,
  Server,
  type ServerContext,
} from "@modelcontextprotocol/server";
import type { Caller } from "../approval/caller.ts";
import type { Question } from "../approval/channels.ts";
import { FORM_ROOM, meaningOf, renderPreview } from "../approval/render.ts";
import { type Decision, decisionsFor } from "../approval/request.ts";

const FORM = "approval";
const DECISIONS: readonly Decision[] = ["once", "session", "deny"];

/** Forms are all that we ask of a client, and one that it fails to show counts as dismissed. */
export class AskingServer extends Server {
  protected override _onresponse(response: JSONRPCResponse): void {
    const { jsonrpc, id } = response;
    const failed = "error" in response && id !== undefined;
    super._onresponse(failed ? { jsonrpc, id, result: { action: "cancel" } } : response);
  }
}

/** The one field is required and has no default, so a client that accepts forms by itself approves nothing. */
export function formFor({ token, request }: Question): InputRequiredResult {
  const choices = decisionsFor(request);
  const meanings = choices.map((decision) => `${decision}: ${meaningOf(decision, request)}`).join("\n");
  const form = inputRequired.elicit({
    message: `${renderPreview(request.preview, FORM_ROOM)}\n\n${meanings}`,
    requestedSchema: {
      type: "object",
      properties: { decision: { type: "string", title: "Allow this?", enum: choices } },
      required: ["decision"],
    },
  });
  return inputRequired({ inputRequests: { [FORM]: form }, requestState: token });
}

export function answerIn({ mcpReq }: ServerContext): Caller["answer"] {
  const token = mcpReq.requestState();
  if (typeof token !== "string") return undefined;
  const response = inputResponse(mcpReq.inputResponses, FORM);
  const given = response.kind === "elicit" && response.action === "accept"
    ? response.content?.decision
    : undefined;
  return { token, decision: DECISIONS.find((decision) => decision === given) };
}
