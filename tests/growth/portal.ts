import { ALL_DOMAINS, html, page, TestPortal } from "../tools/portal/support/test_portal.ts";
import type { Scenario, Trial } from "./harness.ts";
import { times } from "./inputs.ts";

const USUAL = { elements: 300, blocks: 100, placed: 20, rows: 500, groups: 20, settings: 100 };
const BLOCKS_A_PAGE = 10;

const markup = (elements: number) =>
  `${times(elements, (i) => `<div class="card c${i}"><b>Figure ${i}</b></div>\n`).join("")}<script>
const CONFIG = { DEBUG: false };
${times(elements, (i) => `function show${i}(row) { return row.total * ${i}; }\n`).join("")}(function () {})();
</script>`;
const styles = (rules: number) => times(rules, (i) => `.card.c${i} b { color: var(--text); }\n`).join("");

async function largeBlock(mock: TestPortal, { write, scale, use }: Trial) {
  const [code, css] = [markup(USUAL.elements * scale), styles(USUAL.elements * scale)];
  const files = { html_file: write("a.html", code), css_file: write("a.css", css) };
  await use("validate_block", files, /"valid": ?true/);
  const faulty = '<p onclick="go()">{{a}}</p>\n'.repeat(USUAL.elements * scale);
  await use("validate_block, all faults", html(faulty), /no_inline_event_handlers/);
  await use("create_block", { name: "Large", ...files }, () => mock.all("blocks").at(-1).name === "Large");
  const { id } = mock.all("blocks").at(-1);
  const block = { resource: "block", id };
  const shows = (text: string) => () => mock.get("blocks", id).json_data.html[0].includes(text);
  await use("get_resource", block, /\.c7 b/);
  await use(
    "update_block, one line",
    { block_id: id, ...html(code.replace("Figure 7<", "Changed<")) },
    shows("Changed"),
  );
  await use("vc_diff", block, /Changed/);
  await use(
    "update_block, every line",
    { block_id: id, ...html(code.replaceAll(/Figure|total/g, "sum")) },
    shows("row.sum"),
  );
  await use("restore_resource", block, shows("Changed"));
  await use("delete_resource", { ...block, confirm: true }, () => !mock.records.blocks.has(id));
}

async function manyRecords(mock: TestPortal, { scale, use }: Trial) {
  const source = mock.all("datasources")[0];
  while (mock.records.blocks.size < USUAL.blocks * scale) {
    const query = mock.add("queries", {
      name: "Q",
      datasources: [{ id: source.id, alias: "s" }],
      raw_sql: "SELECT * FROM s",
    });
    const ids = times(BLOCKS_A_PAGE, (i) =>
      mock.add("blocks", {
        name: i === 0 ? "tmp · Card" : "Card",
        ...html(markup(5)),
        ui_queries: [{
          query_id: query.id,
          enabled: true,
          page_size: 100,
          filter_strategy: { type: "blacklist", value: [] },
        }],
      }).id);
    mock.add("layouts", { name: "Page", json_data: page(ids) });
  }
  const blocks = mock.all("blocks");
  const countsAll = (answer: string) => Number(/"total": ?(\d+)/.exec(answer)?.[1]) >= blocks.length;
  await use("list_resource", { resource: "block", only_names: true }, countsAll);
  await use("validate_portal", {}, /records_checked/);
  await use("score_portal", { save_baseline: true }, /"baseline_saved": ?true/);
  await use("migration_preflight", {}, /in_scope/);
  await use("cleanup_scratch", {}, /Kept.*used by/);
  for (const { id } of blocks) mock.edit("blocks", id, { css: [`.a${crypto.randomUUID()} {}`] });
  await use("snapshot_portal, all changed", {}, /commit/i);
  await use("snapshot_portal, none changed", {}, /commit|change/i);
  await use("vc_status", {}, /folder/);
  await use("vc_log", { limit: 20 * scale }, /Snapshot/);
  const [first] = mock.all("queries");
  const [block_id, query_id] = [
    blocks.findLast(({ ui_queries }) => ui_queries?.[0]?.query_id !== first.id).id,
    first.id,
  ];
  const isBound = () => JSON.stringify(mock.get("blocks", block_id)).includes(query_id);
  await use("bind_block_query", { block_id, query_id }, isBound);

  const placed = blocks.slice(0, USUAL.placed * scale).map(({ id }) => id);
  await use(
    "create_resource",
    { resource: "layout", body: { name: "Full", json_data: page(placed) } },
    () => mock.all("layouts").at(-1).name === "Full",
  );
  const { id } = mock.all("layouts").at(-1);
  await use(
    "update_resource",
    { resource: "layout", id, body: { name: "Renamed" } },
    () => mock.get("layouts", id).name === "Renamed",
  );
  mock.edit("layouts", id, { json_data: page() });
  await use(
    "place_blocks",
    { layout_id: id, blocks: placed.map((block_id) => ({ block_id })) },
    () => mock.get("layouts", id).json_data.grid.blocks.join() === placed.join(),
  );
  mock.records.layouts.delete(id);
}

async function manyRows(mock: TestPortal, { scale, use }: Trial) {
  const rows = USUAL.rows * scale;
  mock.database.exec("DELETE FROM orders");
  const params_list = times(rows, (id) => ({ id, state: `S${id % 50}`, total: id / 8 }));
  await use(
    "run_db_modification",
    { name: "add", params_list, confirm: true },
    () => mock.database.prepare("SELECT * FROM orders").all().length === rows,
  );
  await use("execute_query", { query_id: mock.all("queries")[0].id, limit: rows }, /S49/);
  const datasource_id = mock.all("datasources")[0].id;
  await use(
    "profile_datasource",
    { datasource_id, sample_size: rows },
    new RegExp(`"distinct": ?${rows}\\b`),
  );
}

async function accounts(mock: TestPortal, { scale, use, call }: Trial) {
  const { id: user_id } = mock.add("users", { username: crypto.randomUUID(), fullname: "Guest" });
  for (const kind of ["group", "permission"]) {
    mock.records[`${kind}s`].clear();
    const ids = times(USUAL.groups * scale, (i) => mock.add(`${kind}s`, { name: `name${i}` }).id);
    await use(`set_user_${kind}s`, { user_id, [`${kind}_ids`]: ids, confirm: true }, new RegExp(ids[7]));
    await use(`get_user_${kind}s`, { user_id }, /name7/);
  }
  const value = Object.fromEntries(times(USUAL.settings * scale, (i) => [`label${i}`, crypto.randomUUID()]));
  await use(
    "update_config",
    { path: ["system", "labels"], value, confirm: true },
    async () => (await call("get_config", {})).includes(value.label7),
  );
  await use("get_config", {}, /label7/);
}

const withPortal = (...steps): Scenario => async (bench) => {
  await using mock = await TestPortal.start();
  const { id } = mock.add("datasources", { name: "Sales", sql: "SELECT * FROM orders" });
  mock.add("queries", { name: "All", datasources: [{ id, alias: "s" }], raw_sql: "SELECT * FROM s" });
  mock.add("db_modifications", { name: "add", sql: "INSERT INTO orders VALUES (:id, :state, :total)" });
  await bench.trials(async (trial) => {
    for (const step of steps) await step(mock, trial);
  }, { config: { portal: { enabled: true, ...ALL_DOMAINS } }, env: mock.env });
};

export const portalRecords = withPortal(manyRecords);
export const portalContent = withPortal(largeBlock, manyRows, accounts);
