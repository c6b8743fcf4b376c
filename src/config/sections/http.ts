import * as z from "zod";
import { count, flag, list, MIB } from "./fields.ts";

export const http = z.object({
  port: z.int().min(0).max(65_535).default(3778).describe(
    "The loopback port of `serve --http`. 0 picks a free one.",
  ),
  allowed_hosts: list(
    [],
    "Host headers to accept besides loopback and an open tunnel, for a proxy of your own. Their callers are remote.",
  ),
  allowed_origins: list(
    [],
    "Origin headers to accept besides the server's own and, on a tunnel, claude.ai's and ChatGPT's.",
  ),
  trust_remote_answers: flag(false, "Count a remote client's answer to an approval form as yours."),
  max_body_bytes: count(8 * MIB, "Largest request."),
  max_concurrent_requests: count(64, "Requests in progress at once. More get status 503."),
  max_sessions: count(
    100,
    "Sessions of clients older than 2026-07-28, and change subscriptions of newer ones.",
  ),
  session_idle_seconds: count(3600, "How long a session lasts with no request and no open stream."),
});
