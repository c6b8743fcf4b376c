/** Summing a column of a large CSV file, against importing it into sqlite3. */
import { run } from "../ship/project.ts";
import { race, type Row, side } from "./measure.ts";

const CSV_BYTES = 100 * 1024 * 1024;
const REGIONS = ["North", "South", "East", "West", "Zürich"];
const SQL = "SELECT count(*), round(sum(amount)) FROM orders";

function orders(): string {
  const lines = ["id,day,region,customer,product,quantity,amount,note"];
  for (let id = 1, size = 0; size < CSV_BYTES; id++) {
    const day = new Date(Date.UTC(2026, 0, 1 + id % 365)).toISOString().slice(0, 10);
    const amount = (id * 7919 % 100_000 / 100).toFixed(2);
    const note = id % 10 === 0 ? '"Late, and sent again"' : "Delivered";
    const line = [
      id,
      day,
      REGIONS[id % REGIONS.length],
      `Customer ${id % 9973}`,
      `P-${id % 500}`,
      id % 20,
      amount,
      note,
    ].join();
    size += line.length + 1;
    lines.push(line);
  }
  return `${lines.join("\n")}\n`;
}

export const query: Row = async (lab) => {
  const path = lab.write("orders.csv", orders());
  await using server = await lab.ours();
  const numbers = (text: string) => text.trim().split("\n").at(-1)?.match(/[\d.]+/g)?.map(Number);
  const [ours, theirs] = await race(
    lab.rounds,
    side(() => server.call("fs_query", { paths: [path], sql: SQL }), numbers),
    side(() => run("sqlite3", [":memory:", `.import --csv "${path}" orders`, SQL]), numbers),
  );
  return [{
    work: "Sum a column of a 100 MB CSV file",
    ours,
    theirs,
    against: "sqlite3, import and query",
    target: 1,
  }];
};
