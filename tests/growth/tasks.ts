import { answers, calls, says, TestProvider } from "../tools/tasks/provider.ts";
import type { Scenario } from "./harness.ts";
import { source, times } from "./inputs.ts";

const USUAL = { bytes: 10_000, turns: 50, callsInTurn: 6, stored: 30, models: 50 };
const COMPLETED = /"status": "completed"/;

export const tasks: Scenario = async (bench) => {
  await using provider = new TestProvider();
  const config = provider.config({
    max_steps: 10_000,
    max_per_hour: 100_000,
    max_prompt_chars: 1e7,
    max_total_tokens: 1e9,
  });
  let stored = 0;
  await bench.trials(async ({ scale, use, path, write: save, hasServer }) => {
    const [text, turns] = [source(USUAL.bytes * scale), USUAL.turns * scale];
    const working_directory = path();
    save("small.ts", source(1000));
    const run = async (work: string, script, args = {}) => {
      provider.play(...script);
      stored++;
      const task = { prompt: "Do it.", working_directory, wait_seconds: 50, ...args };
      const answer = await use(`run_task, ${work}`, task, COMPLETED);
      if (provider.requests.length !== script.length) throw new Error(`${work} ended early: ${answer}`);
      return /"task_id": "([^"]+)"/.exec(answer)[1];
    };
    const done = says("Done.");
    const write = (path: string, content: string) => ["fs_write", { path, content }];
    const read = ["fs_read", { path: "small.ts" }];

    do await run("many stored tasks", [done]); while (hasServer && stored < USUAL.stored * scale);
    await run("long prompt", [done], { context: text });
    const task_id = await run("long reply", [says(text)]);
    await run("long tool call", [calls([write("long.ts", text)]), done]);
    await run("many calls in a turn", [calls(times(USUAL.callsInTurn * scale, () => read)), done]);
    await run("many turns that read", [
      ...times(turns, (i) => calls([["fs_read", { path: "small.ts", limit: 20 + i }]])),
      done,
    ]);
    await run("many turns that write", [...times(turns, (i) => calls([write(`${i}.txt`, "text")])), done]);
    for (const name of ["long.ts", `${turns - 1}.txt`]) Deno.statSync(`${working_directory}/${name}`);

    await use("get_task_result", { task_id }, /value7 =/);
    await use("get_task_status", { task_id }, COMPLETED);
    await use("cancel_task, finished", { task_id }, COMPLETED);
    await use("tasks_status", {}, new RegExp(task_id));
    provider.play(answers(200, { data: times(USUAL.models * scale, (i) => ({ id: `model-${i}` })) }));
    await use("list_models", { provider: "test", live: true }, /model-7/);
  }, { config });
};
