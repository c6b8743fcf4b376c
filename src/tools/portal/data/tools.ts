import * as z from "zod";
import { sha256 } from "../../../base/digest.ts";
import { Failure } from "../../../base/failure.ts";
import { listAt, valueAt } from "../../../base/json.ts";
import { counted } from "../../../base/wording.ts";
import { defineTool } from "../../../gate/tool.ts";
import { checkModification } from "../checks/sql_gate.ts";
import { changesPortal, readsPortal } from "../connection/portal.ts";
import { CANNOT_BE_UNDONE, planOnPortal, requireConfirm, sendWrite } from "../connection/writing.ts";
import { jsonObject, recordId, toggle } from "../records/arguments.ts";
import { kindOf, labelOf } from "../records/kinds.ts";
import { listRecords, recordPath } from "../records/reading.ts";
import { profileOf, tableOf } from "./table.ts";

const SAMPLE_ROWS = 5;

const executeQuery = defineTool({
  name: "execute_query",
  description: "Runs a saved query and returns its columns and first rows.",
  impact: "read",
  openWorld: true,
  unaudited: ["params"],
  input: { query_id: recordId, params: jsonObject.optional(), limit: z.int().min(1).max(5000).default(100) },
  effects: readsPortal,
  async run(portal, { query_id, params = {}, limit }) {
    const reply = await portal.ask(`${recordPath(kindOf("query"), query_id)}/execute`, {
      query_id,
      params: Object.entries(portal.secrets.restore(params, undefined)).map(([name, value]) => ({
        name,
        value,
      })),
      // Fetches one extra row, to learn whether there are more.
      dsl: { limit: limit + 1 },
    });
    const { columns, rows } = tableOf(portal, reply);
    const facts = { rows_shown: Math.min(rows.length, limit), more_rows: rows.length > limit };
    return portal.output(
      { columns, rows: rows.slice(0, limit), count: valueAt(reply, "count") },
      facts,
      JSON.stringify,
    );
  },
});

const profileDatasource = defineTool({
  name: "profile_datasource",
  description: "A datasource's real column names, statistics over its first rows, and sample rows.",
  manual:
    "`common` holds a column's ten most frequent values with their counts, unless it has more than `distinct_cap`.",
  impact: "read",
  openWorld: true,
  input: {
    datasource_id: recordId,
    sample_size: z.int().min(1).max(5000).default(500),
    distinct_cap: z.int().min(0).default(100),
  },
  effects: readsPortal,
  async run(portal, { datasource_id, sample_size, distinct_cap }) {
    const reply = await portal.ask(`${recordPath(kindOf("datasource"), datasource_id)}/data`, {
      queries: [{ columns: ["*"], limit: sample_size }],
    });
    const [result] = listAt(reply, "results");
    const error = valueAt(result, "error") || valueAt(reply, "error");
    if (error) {
      return { failed: true, text: portal.output({ error }, { error: "The datasource's SQL failed." }) };
    }
    const table = tableOf(portal, result);
    const data = {
      total_rows: valueAt(result, "count"),
      columns: profileOf(table, distinct_cap),
      sample_rows: table.rows.slice(0, SAMPLE_ROWS),
    };
    return portal.output(data, { rows_profiled: table.rows.length }, JSON.stringify);
  },
});

const runDbModification = defineTool({
  name: "run_db_modification",
  description:
    "Runs a saved database modification, by name. Needs `confirm`. It is never retried and cannot be undone.",
  manual:
    "`params_list` runs it once for each entry. SQL that may reach a whole table needs `allow_unfiltered`.",
  impact: "change",
  openWorld: true,
  unaudited: ["params", "params_list"],
  input: {
    name: z.string().min(1),
    params: jsonObject.optional(),
    params_list: z.array(jsonObject).min(1).optional(),
    autocommit: z.boolean().default(false),
    ignore_sql_errors: z.boolean().default(false),
    confirm: toggle,
    allow_unfiltered: toggle,
  },
  effects: () => changesPortal("data"),
  plan(portal, { name, params, params_list, autocommit, ignore_sql_errors, confirm, allow_unfiltered }) {
    requireConfirm(confirm, "Running a database modification");
    const kind = kindOf("db_modification");
    const values = portal.secrets.restore({ params, params_list }, undefined);
    const body = { db_modifications: [{ name, ...values }], autocommit, ignore_sql_errors };
    portal.client.checkSize(body);
    return planOnPortal(portal, async () => {
      // The portal runs by name, so the SQL that is shown must be the only one of that name.
      const [record, ...duplicates] = (await listRecords(portal, kind, { db_modification_names: [name] }))
        .filter((candidate) => candidate.name === name);
      if (record === undefined || duplicates.length > 0) {
        throw new Failure(
          "input",
          `The portal has ${record ? "more than one" : "no"} db_modification named ${JSON.stringify(name)}.`,
        );
      }
      const sql = typeof record.sql === "string" ? record.sql : "";
      const shown = portal.secrets.hide({
        sql,
        default_params: record.default_params ?? undefined,
        ...values,
      });
      return {
        preview: {
          title: `Run ${labelOf(kind, record)}${
            params_list ? ` ${counted(params_list.length, "time")}` : ""
          }`,
          details: [
            `Credentials: ${record.credentials_id ?? "the portal's own"}`,
            `autocommit: ${autocommit}, ignore_sql_errors: ${ignore_sql_errors}`,
          ],
          warnings: [...await checkModification(sql, allow_unfiltered), CANNOT_BE_UNDONE],
          body: `${shown.sql}\n${JSON.stringify({ ...shown, sql: undefined })}`,
        },
        approval: {
          operation: "remote",
          resources: [portal.origin + recordPath(kind, `${record.id}`)],
          basis: sha256(JSON.stringify([portal.origin, record])),
        },
        async apply() {
          const reply = await sendWrite(
            () => portal.client.send({ method: "POST", path: `${kind.path}/run`, body, sending: "once" }),
            "Check the data before running it again.",
          );
          const results = listAt(reply).flatMap((run) => listAt(run, "results"))
            .map((result) => ({
              rowcount: valueAt(result, "result", "rowcount"),
              error: valueAt(result, "error", "message"),
            }));
          const errors = results.filter(({ error }) => error !== undefined).length;
          return { failed: errors > 0, text: portal.output(results, { statements: results.length, errors }) };
        },
      };
    });
  },
});

export const dataTools = [executeQuery, profileDatasource, runDbModification];
