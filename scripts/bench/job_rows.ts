/** How often a development job is interrupted under the default settings, by a person who answers `session`. */
import { Buffer } from "node:buffer";
import { join } from "node:path";
import { type JobCall, jobProjects } from "./job_calls.ts";
import type { Figure, Row } from "./measure.ts";
import { serveRegistry } from "./registry.ts";

const REFUSED = /^(Access denied|Rate limit)/;
/** As an agent would, the job adds the argument that a failure names, and tries again. */
const ADVICE = /\b(network|secrets|unconfined): true/;

function freePort(): number {
  using listener = Deno.listen({ hostname: "127.0.0.1", port: 0 });
  return listener.addr.port;
}

/** `ids` are those of the latest session and background process. */
function requestFor(call: JobCall, folder: string, ids: Record<string, string>) {
  const [tool, given] = typeof call === "string" ? ["sh_exec", { command: call.replace(/^! /, "") }] : call;
  const args: Record<string, unknown> = { ...given };
  for (const name of ["path", "source", "destination"]) {
    if (name in args) args[name] = join(folder, String(args[name]));
  }
  if (/^sh_(exec|spawn|session_start)$/.test(tool)) args.working_dir = folder;
  else if (tool.startsWith("sh_spawn_")) args.spawn_id = ids.spawn_id;
  else if (tool.startsWith("sh_session_")) args.session_id = ids.session_id;
  return { tool, args, fails: typeof call === "string" && call.startsWith("! ") };
}

export const job: Row = async (lab) => {
  await using registry = await serveRegistry(Deno.makeTempDirSync({ dir: lab.work }));
  lab.write("../home/.gitconfig", "[user]\nname = Bench\nemail = bench@example.com\n");
  const projects = Object.entries(jobProjects(freePort()));
  const folders = await Promise.all(
    projects.map(([name, { files }]) => lab.repository(join("job", name), files)),
  );
  await using server = await lab.ours({ security: { paths_allow: [join(lab.work, "job")] } }, registry.env);
  const count = { calls: 0, refusals: 0, retries: 0, bytes: 0 };
  const wrong: string[] = [];
  for (const [i, [, { calls }]] of projects.entries()) {
    const ids: Record<string, string> = {};
    for (const call of calls) {
      const { tool, args, fails } = requestFor(call, folders[i] ?? "", ids);
      let result = await server.attempt(tool, args);
      count.calls++;
      count.bytes += Buffer.byteLength(result.text);
      if (REFUSED.test(result.text)) count.refusals++;
      const advised = result.isError && !fails ? ADVICE.exec(result.text)?.[1] : undefined;
      if (advised) {
        count.retries++;
        result = await server.attempt(tool, { ...args, [advised]: true });
        count.bytes += Buffer.byteLength(result.text);
      }
      if (result.isError !== fails) wrong.push(`${JSON.stringify(call)}: ${result.text.slice(0, 400)}`);
      const [, name, id] = /"(spawn_id|session_id)": ?"(.*?)"/.exec(result.text) ?? [];
      if (name && id) ids[name] = id;
    }
  }
  if (wrong.length > 0) throw new Error(wrong.join("\n"));
  const online = server.asked.filter((message) => message.includes(" with the network")).length;
  const counted = (work: string, ours: number, target?: number): Figure => ({ work, ours, target, unit: "" });
  return [
    counted(`A job of ${count.calls} calls in ${projects.length} projects: refusals`, count.refusals, 0),
    counted("Its prompts for offline work", server.asked.length - online, 2 * projects.length),
    counted("Its prompts for the network", online, projects.flatMap(([, each]) => each.online).length),
    counted("Its calls that had to be repeated", count.retries, 0),
    counted("Bytes in its results", count.bytes),
  ];
};
