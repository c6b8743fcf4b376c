const SERVER_ERROR = -32_000;

/** An HTTP error whose body MCP clients can read. */
export function refusal(
  status: number,
  message: string,
  headers?: HeadersInit,
  code = SERVER_ERROR,
): Response {
  return Response.json({ jsonrpc: "2.0", error: { code, message }, id: null }, { status, headers });
}

export const tooBusy = (message: string): Response => refusal(503, message, { "retry-after": "1" });
