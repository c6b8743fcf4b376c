/** The portal's tools answer in JSON, and so do their dry runs. */
import type { Call } from "../../gate/call.ts";
import { jsonOutput, type Plan } from "../../gate/tool.ts";
import { UNTRUSTED } from "./connection/portal.ts";

export function withJsonDryRun(plan: Plan, call: Call): Plan {
  const { title, details = [], warnings = [], body, diffs = [] } = plan.preview;
  // Redacted before it is quoted, since JSON's escapes could hide a secret from the gate.
  const shown = (text: string) => call.server.redactor.redact(text);
  const dryRun = () =>
    jsonOutput({
      applied: false,
      dry_run: true,
      untrusted: UNTRUSTED,
      data: {
        title: shown(title),
        details: details.map(shown),
        warnings: warnings.map(shown),
        body: body && shown(body),
        would_write: diffs.map(({ path, patch }) => ({ path, diff: shown(patch).trimEnd().split("\n") })),
      },
    });
  return { ...plan, dryRun };
}
