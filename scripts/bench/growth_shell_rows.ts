/** The growth of scripts, sessions and background processes, and of paging through a long result. */
import assert from "node:assert/strict";
import { dirname } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { growthOf, times, type Trial } from "./growth.ts";
import { captured, type Row } from "./measure.ts";
import { source } from "./small_rows.ts";

const USUAL = { bytes: 100_000, pagedBytes: 160_000, commands: 20, processes: 1 };
const FIRST_PAGE_BYTES = 38_000;
const ENDED = /THE END/;

/** A folder with files to print, each of which ends with `ENDED`. */
function outputs({ lab, at, scale }: Trial): string {
  const content = `${source(USUAL.bytes * scale)}THE END\n`;
  lab.write(`${at}/one-line`, content.replaceAll("\n", " "));
  lab.write(`${at}/colours`, content.replaceAll("const", "\x1b[31mconst\x1b[0m"));
  lab.write(`${at}/redrawn`, content.replaceAll(";\n", ";\r"));
  return dirname(lab.write(`${at}/lines`, content));
}

async function scripts(trial: Trial): Promise<void> {
  const { scale, use } = trial;
  const working_dir = outputs(trial);
  const script = (line: (i: number) => string) => [...times(USUAL.commands * scale, line), "echo THE END"];
  await use("sh_script, much output", { script: "cat lines", working_dir }, ENDED);
  await use(
    "sh_script, many commands",
    { script: script((i) => `echo ${i}`).join("\n"), working_dir },
    ENDED,
  );
  const chain = script((i) => `a${i}=lines && test -f "$a${i}"`).join(" && ");
  await use("sh_script, chain with variables", { script: chain, working_dir }, ENDED);
}

async function sessions(trial: Trial): Promise<void> {
  const { server, scale, use } = trial;
  const working_dir = outputs(trial);
  const ids: string[] = [];
  while (ids.length < USUAL.processes * scale) {
    const { session_id } = JSON.parse(await use("sh_session_start", { working_dir }, /session_id/));
    await server.call("sh_session_send", { session_id, command: "echo first" });
    ids.push(session_id);
  }
  const [session_id] = ids;
  for (const file of ["lines", "one-line", "colours", "redrawn"]) {
    await use(`sh_session_send, ${file}`, { session_id, command: `cat ${file}` }, ENDED);
  }
  await server.call("sh_session_send", { session_id, command: "sleep 0.1; cat lines", timeout: 0.001 });
  await sleep(100);
  await use("sh_session_read", { session_id, timeout: 30 }, ENDED);
  const exports = times(USUAL.commands * scale, (i) => `a${i}=${i}`).join(" ");
  await server.call("sh_session_send", { session_id, command: `export ${exports}` });
  await use("sh_session_send, many variables", { session_id, command: 'echo "is $a7"' }, /is 7/);
  await use("sh_history", {}, /echo first/);
  await use("sh_session_list", {}, /ses_/);
  for (const session_id of ids) await use("sh_session_close", { session_id }, /closed/i);
}

async function background(trial: Trial): Promise<void> {
  const { server, scale, use, time } = trial;
  const working_dir = outputs(trial);
  for (const file of ["lines", "one-line", "colours"]) {
    const spawn_id = await time(`sh_spawn, ${file}, to its exit`, async () => {
      const { spawn_id } = JSON.parse(await server.call("sh_spawn", { command: `cat ${file}`, working_dir }));
      while (/"running"/.test(await server.call("sh_spawn_list", {}))) await sleep(2);
      return spawn_id;
    });
    await use(`sh_spawn_read, ${file}`, { spawn_id, n: 50 * scale }, /const value/);
  }
}

async function paging({ lab, at, server, scale, time }: Trial): Promise<void> {
  const path = lab.write(`${at}/new.ts`, `${source(FIRST_PAGE_BYTES + USUAL.pagedBytes * scale)}THE END\n`);
  const next = (page: string) => captured(page, /output_more\(id="(\w+)"/g)[0];
  let page = await server.call("fs_diff", { path_a: lab.write(`${at}/old.ts`, ""), path_b: path });
  assert.ok(next(page), "The result was not cut.");
  await time("output_more, to the end", async () => {
    for (let id; (id = next(page));) page = await server.call("output_more", { id });
  });
  assert.match(page, ENDED);
}

export const shellGrowth: Row = async (lab) => {
  await using server = await lab.ours();
  return await growthOf(lab, server, scripts, sessions, background, paging);
};
