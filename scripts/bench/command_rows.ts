/** What confinement and the gate add to a command. */
import { run } from "../ship/project.ts";
import { race, type Row, side } from "./measure.ts";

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
