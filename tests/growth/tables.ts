import { scenario } from "./harness.ts";
import { orders, saved, times } from "./inputs.ts";

const USUAL = { rows: 2000, csvRows: 20_000, cells: 100, columns: 30, files: 5 };

export const sheets = scenario(async ({ scale, use, write, path, call }) => {
  const rows = USUAL.rows * scale;
  const lastRow = new RegExp(`Order ${rows}, sent`);
  const range = `A${rows + 1}:G${rows + 1}`;
  for (const kind of ["xlsx", "ods", "xls"]) {
    const path = write(`a.${kind}`, saved(orders(rows), "csv", kind));
    await use(`fs_read, .${kind}`, { path }, /Order 7, sent/);
    await use(`fs_read, last row of an .${kind}`, { path, range }, lastRow);
    await use(`fs_search, .${kind}`, { path, pattern: `Order ${rows},` }, lastRow);
    const sql = "SELECT sum(quantity) FROM a";
    await use(`fs_query, .${kind}`, { paths: [path], sql }, new RegExp(`\\b${2 * rows}\\b`));
  }
  const set = (work: string, cells: object[], check: RegExp) =>
    use(`fs_edit_cells, ${work}`, { path: path("a.xlsx"), cells }, check);
  await set("one cell", [{ cell: "E8", value: "3" }], /^\+E8: 3/m);
  const cells = (make: (i: number) => object) => times(USUAL.cells * scale, make);
  await set("new rows", cells((i) => ({ cell: `D${rows + 2 + i}`, value: `New ${i}` })), /New 7/);
  const total = (i: number) => ({ cell: `H${i + 2}`, value: `=F${i + 2}+${i === 0 ? 0 : `H${i + 1}`}` });
  await set("running totals", cells(total), /H9/);
  await set("a cell that formulas use", [{ cell: "F2", value: "1" }], /outdates|^\+F2: 1/m);
  const edit = { path: path("a.xlsx"), old_str: "Order 7, sent", new_str: "Order 7, lost" };
  await use("fs_edit, .xlsx", edit, /^\+G8: .*lost/m);
  const written = path("new.xlsx");
  const isWhole = async () => lastRow.test(await call("fs_read", { path: written, range }));
  await use("fs_write, .xlsx", { path: written, content: orders(rows) }, isWhole);
});

export const queries = scenario(async ({ scale, use, write, beside }) => {
  const rows = USUAL.csvRows * scale;
  const ask = (work: string, paths: string[], sql: string, answer: number | string) =>
    use(`fs_query, ${work}`, { paths, sql }, new RegExp(`\\| ${answer} \\|`));
  const path = write("orders.csv", orders(rows));
  const queries = {
    "groups": ["SELECT region, sum(quantity) FROM orders GROUP BY region", rows * 2 / 5],
    "all columns": ["SELECT * FROM orders ORDER BY id + 0 DESC LIMIT 5", `Order ${rows}, sent`],
    "LIKE": ["SELECT count(*) FROM orders WHERE lower(note) LIKE '%sent%' AND region LIKE 'z%'", rows / 5],
    "join": ["SELECT count(*) FROM orders a JOIN orders b ON a.note = b.note", rows],
  };
  for (const [work, [sql, answer]] of Object.entries(queries)) {
    await ask(work, [path], sql, answer);
    beside("sqlite3", ":memory:", ".import --csv orders.csv orders", sql);
  }
  const entry = (i: number) => `${1 + i % 28}.03.2026;Müller ${i};1.002,50 €\r\n`;
  const ledger = write("konto.csv", `\ufeffAuszug\r\n\r\nTag;Name;Betrag\r\n${times(rows, entry).join("")}`);
  await ask("German notation", [ledger], "SELECT max(Tag), sum(Betrag) FROM konto", rows * 1002.5);
  const line = (cell: (i: number) => unknown) => `${times(USUAL.columns * scale, cell).join()}\n`;
  const wide = write("wide.csv", line((i) => `c${i}`) + line((i) => i).repeat(500));
  await ask("many columns", [wide], "SELECT sum(c7) FROM wide", 3500);
  const months = times(USUAL.files * scale, (i) => write(`m${i}.csv`, orders(500)));
  const union = months.map((_, i) => `SELECT quantity FROM m${i}`).join(" UNION ALL ");
  await ask("many files", months, `SELECT sum(quantity) FROM (${union})`, 1000 * months.length);
});
