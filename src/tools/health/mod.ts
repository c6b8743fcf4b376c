import type { Group } from "../../gate/tool.ts";
import { mcpBenchmark } from "./benchmark.ts";
import { getCapabilities, healthConfig, mcpDiag, mcpListTools } from "./configuration.ts";
import { healthCheck, healthDisk, healthProcesses } from "./machine.ts";
import { getMetrics, mcpAuditLog, mcpLog } from "./records.ts";

export const group: Group = {
  summary: "The state of the machine and of this server. None of these tools changes anything.",
  tools: [
    healthCheck,
    healthDisk,
    healthProcesses,
    healthConfig,
    mcpDiag,
    mcpAuditLog,
    mcpListTools,
    mcpBenchmark,
    mcpLog,
    getMetrics,
    getCapabilities,
  ],
};
