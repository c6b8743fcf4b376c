/** A confined command sees only its own processes and sockets, so `ps` and `kill` are pointed to our tools. */
import type { Call } from "../gate/call.ts";
import { READS_NOTHING } from "./verdicts/reading.ts";
import type { Finding } from "./verdicts/verdict.ts";

const PROCESS_TOOLS = /^(ps|pgrep|pidof|pstree|top|lsof|fuser|ss|netstat|kill|pkill|killall|jobs)$/;

const isProcessTool = ({ command }: Finding): boolean => PROCESS_TOOLS.test(command?.program ?? "");

/** In namespaces of their own they can neither see nor end anything else, so there is nothing to approve. */
export function inOwnNamespaces(finding: Finding): Finding {
  const { level, firm, command } = finding;
  return isProcessTool(finding) && level !== "refuse" && !firm && !command?.replaceable &&
      !command?.name.text.includes("/") && command?.program !== "jobs"
    ? {
      ...finding,
      level: "read-only",
      why: "confined, it sees only its own processes",
      reading: READS_NOTHING,
    }
    : finding;
}

export function noteProcessTools(findings: readonly Finding[], call: Call): void {
  if (!findings.some(isProcessTool) || findings.some(({ command }) => command?.background)) return;
  call.note(
    "A confined command sees and ends only its own processes, whatever its exit code says. sh_spawn_list shows your background " +
      "processes, and sh_spawn_kill ends one.",
  );
}
