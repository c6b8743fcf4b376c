/** The growth rows that need the tests' document builders, sshd and mocks. Linux only; see docs/performance.md. */
import { runRows } from "../../scripts/bench/command_line.ts";
import { documents } from "./documents.ts";
import { portal } from "./portal.ts";
import { ssh } from "./ssh.ts";
import { tasks } from "./tasks.ts";

await runRows("growth", { documents, ssh, tasks, portal });
