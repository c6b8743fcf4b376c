/** How close to a target any server can get that keeps its file work in permission-scoped workers. */
import { run } from "../ship/project.ts";
import { lines, race, type Row, side } from "./measure.ts";
import { raceToRead } from "./small_rows.ts";
import { du, fresh, searching } from "./tree_rows.ts";

export const floor: Row = async (lab) => {
  const [read, peerRead] = await raceToRead(lab, () => lab.floor(), "read");
  const folders = lines(await run("find", [lab.tree, "-type", "d"]));
  // The floor gives no answer that could be compared.
  const bare = (tool: string) =>
    fresh(() => lab.floor(), (server) => side(() => server.call(tool, { folders }), () => {}));
  const commander = fresh(() => lab.commander(), searching(lab).commander);
  const [search, peerSearch] = await race(lab.rounds, bare("read_all"), async (round) => ({
    ...await commander(round),
    answer: undefined,
  }));
  const [usage, peerUsage] = await race(lab.rounds, bare("measure_all"), side(() => du(lab.tree), () => {}));
  return [
    { work: "Floor: a worker reads a 5 KB file", ours: read, theirs: peerRead, against: "server-filesystem" },
    {
      work: "Floor: workers read every file",
      ours: search,
      theirs: peerSearch,
      against: "Desktop Commander's search",
    },
    { work: "Floor: workers lstat every file", ours: usage, theirs: peerUsage, against: "du" },
  ];
};
