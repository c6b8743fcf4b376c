import type { ServerContext } from "@modelcontextprotocol/server";

/** The part of the SDK's context that a tool call uses. */
export interface RequestContext {
  readonly mcpReq: Pick<
    ServerContext["mcpReq"],
    "_meta" | "envelope" | "inputResponses" | "requestState" | "signal" | "notify" | "send"
  >;
}
