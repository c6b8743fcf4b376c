import * as z from "zod";
import { Approvals } from "../../approval/approvals.ts";
import { WRITES_ONLY } from "../../approval/request.ts";
import { Failure } from "../../base/failure.ts";
import { writes } from "../../gate/path_effects.ts";
import { defineTool } from "../../gate/tool.ts";

export const fsRequestAllow = defineTool({
  name: "fs_request_allow",
  description: "Ask the person in advance to allow writes under a path.",
  manual:
    "The person chooses the reach, whatever `level` asks for. This grant covers no deletes, commands or files " +
    "that run later by themselves, and nothing outside the allowed folders.",
  impact: "add",
  input: { path: z.string(), level: z.enum(["single", "session"]).default("session") },
  effects: ({ path }) => writes(path),
  async plan(path, { level }, call) {
    const [type] = await call.job("read.types", { paths: [path] });
    if (level === "single" && type === "directory") {
      throw new Failure(
        "input",
        `${path} is a folder, and a single grant is for one file. Use level="session".`,
      );
    }
    if (call.paths.runsLater(path) || call.runsLater.has(path)) {
      throw new Failure(
        "refused",
        `${path} can run later by itself, so each change to it is approved on its own.`,
      );
    }
    const label = `writes ${type === "file" ? "to" : "under"} ${path}`;
    const scope = { folder: path, subject: WRITES_ONLY };
    return {
      preview: {
        title: `Allow ${label} without asking`,
        details: ["Deletes and commands will still be asked about."],
      },
      approval: {
        operation: "write",
        resources: [path],
        basis: "",
        standing: true,
        session: { label, scopes: [scope] },
      },
      apply() {
        const grant = call.server.service(Approvals).grantFor(call, "write", scope);
        return `Granted ${grant?.level === "session" ? "session" : "single"} access to ${path}`;
      },
    };
  },
});
