/** The growth of scripts, sessions and background processes, and of paging through a long result. */
import assert from "node:assert/strict";
import { dirname } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { scenario, type Trial } from "./harness.ts";
import { source, times } from "./inputs.ts";

const USUAL = { bytes: 100_000, pagedBytes: 160_000, commands: 20, processes: 1 };
const FIRST_PAGE_BYTES = 38_000;
const ENDED = /THE END/;

/** A folder with files to print, each of which ends with `ENDED`. */
function outputs({ write, scale }: Trial): string {
  const content = `${source(USUAL.bytes * scale)}THE END\n`;
  write("one-line", content.replaceAll("\n", " "));
  write("colours", content.replaceAll("const", "\x1b[31mconst\x1b[0m"));
  write("redrawn", content.replaceAll(";\n", ";\r"));
  return dirname(write("lines", content));
}

export const scripts = scenario(async (trial) => {
  const { scale, use } = trial;
  const working_dir = outputs(trial);
  const script = (line: (i: number) => string) => [...times(USUAL.commands * scale, line), "echo THE END"];
  await use("sh_exec, much output", { command: "cat lines", working_dir }, ENDED);
  await use("sh_script, much output", { script: "cat lines", working_dir }, ENDED);
  await use(
    "sh_script, many commands",
    { script: script((i) => `echo ${i}`).join("\n"), working_dir },
    ENDED,
  );
  const chain = script((i) => `a${i}=lines && test -f "$a${i}"`).join(" && ");
  await use("sh_script, chain with variables", { script: chain, working_dir }, ENDED);
});

export const sessions = scenario(async (trial) => {
  if (!trial.hasServer) return;
  const { call, scale, use } = trial;
  const working_dir = outputs(trial);
  const ids: string[] = [];
  while (ids.length < USUAL.processes * scale) {
    const { session_id } = JSON.parse(await use("sh_session_start", { working_dir }, /session_id/));
    await call("sh_session_send", { session_id, command: "echo first" });
    ids.push(session_id);
  }
  const [session_id] = ids;
  for (const file of ["lines", "one-line", "colours", "redrawn"]) {
    await use(`sh_session_send, ${file}`, { session_id, command: `cat ${file}` }, ENDED);
  }
  await call("sh_session_send", { session_id, command: "sleep 0.1; cat lines", timeout: 0.001 });
  await sleep(100);
  await use("sh_session_read", { session_id, timeout: 30 }, ENDED);
  const exports = times(USUAL.commands * scale, (i) => `a${i}=${i}`).join(" ");
  await call("sh_session_send", { session_id, command: `export ${exports}` });
  await use("sh_session_send, many variables", { session_id, command: 'echo "is $a7"' }, /is 7/);
  await use("sh_history", {}, /echo first/);
  await use("sh_session_list", {}, /ses_/);
  for (const session_id of ids) await use("sh_session_close", { session_id }, /closed/i);
});

export const background = scenario(async (trial) => {
  if (!trial.hasServer) return;
  const { call, scale, use, time } = trial;
  const working_dir = outputs(trial);
  for (const file of ["lines", "one-line", "colours"]) {
    const spawn_id = await time(`sh_spawn, ${file}, to its exit`, async () => {
      const { spawn_id } = JSON.parse(await call("sh_spawn", { command: `cat ${file}`, working_dir }));
      while (/"running"/.test(await call("sh_spawn_list", {}))) await sleep(2);
      return spawn_id;
    });
    await use(`sh_spawn_read, ${file}`, { spawn_id, n: 50 * scale }, /const value/);
  }
});

export const paging = scenario(async ({ write, call, scale, time, hasServer }) => {
  if (!hasServer) return;
  const path = write("new.ts", `${source(FIRST_PAGE_BYTES + USUAL.pagedBytes * scale)}THE END\n`);
  const next = (page: string) => /output_more\(id="(\w+)"/.exec(page)?.[1];
  let page = await call("fs_diff", { path_a: write("old.ts", ""), path_b: path });
  assert.ok(next(page), "The result was not cut.");
  await time("output_more, to the end", async () => {
    for (let id; (id = next(page));) page = await call("output_more", { id });
  });
  assert.match(page, ENDED);
});
