/** What confinement and the gate add to a command. */
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { run } from "../ship/project.ts";
import { median, race, type Row, side, timed } from "./measure.ts";

export const echo: Row = async (lab) => {
  await using server = await lab.ours();
  const [ours, theirs] = await race(
    lab.rounds * 40,
    side(
      () => server.call("sh_exec", { command: "echo hi", working_dir: lab.tree }),
      (text) => text.split("\n").at(-1),
    ),
    side(() => run("bash", ["-c", "echo hi"]), (text) => text.trim()),
  );
  return [
    { work: "Confined `echo hi`", ours, theirs, against: "bash by itself" },
    { work: "Confined `echo hi`, beyond bash by itself", ours: ours - theirs, target: 10 },
  ];
};

/** An allowed folder with much to hide or to watch, at two sizes, to show how the cost grows. */
export const crowded: Row = async (lab) => {
  const results = [];
  for (const [count, what] of [[1000, "keys"], [4000, "keys"], [150, "repositories"]] as const) {
    const [home, folder] = [Deno.makeTempDirSync({ dir: lab.work }), Deno.makeTempDirSync({ dir: lab.work })];
    for (let i = 0; i < count; i++) {
      if (what === "keys") Deno.writeTextFileSync(join(folder, `${i}.pem`), "private");
      else await run("git", ["init", "--quiet", join(folder, `${i}`)]);
    }
    const security = { paths_allow: [folder], commands: { trusted_prefix: ["mkdir"] } };
    Deno.writeTextFileSync(join(home, "config.json"), JSON.stringify({ security }));
    // A folder that changed more recently is listed again.
    await sleep(3100);
    await using server = await lab.ours({}, { PERSONAL_MCP_HOME: home });
    for (const [command, target] of [["echo hi", 50], ["mkdir -p .", undefined]] as const) {
      const times = [];
      for (let i = 0; i < 3 + lab.rounds * 4; i++) {
        times.push((await timed(() => server.call("sh_exec", { command }))).ms);
      }
      results.push({ work: `\`${command}\` among ${count} ${what}`, ours: median(times.slice(3)), target });
    }
  }
  return results;
};
