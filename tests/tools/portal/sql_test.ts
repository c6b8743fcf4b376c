import assert from "node:assert/strict";
import { DatabaseSync } from "node:sqlite";
import * as fc from "fast-check";
import { mayWrite, sqlDangers } from "../../../src/tools/portal/checks/sql.ts";

const lines = (text) => text.trim().split("\n").map((line) => line.trim().replaceAll("⏎", "\n"));

Deno.test("SQL of a limited reach passes", () => {
  for (
    const sql of lines(`
      UPDATE t SET a = :a WHERE id = :id;
      update "t" set note = 'drop table t; :x' where 1 = 1 and t.id = :id::int
      DELETE FROM s.t WHERE id IN (:a, :b) OR parent = :a
      DELETE FROM t WHERE at < now() - interval '1 day'
      DELETE FROM t WHERE a BETWEEN 1 AND 2
      DELETE FROM t WHERE NOT active
      DELETE FROM t WHERE a LIKE '%' || :part || '%'
      DELETE FROM t WHERE lower(a) LIKE lower('tmp' || '%')
      DELETE FROM t WHERE a LIKE '___'
      DELETE FROM t WHERE a LIKE trim(:p)
      DELETE FROM t WHERE a LIKE 'tmp' || to_char(now(), 'YYYY')
      DELETE FROM t WHERE a LIKE ANY(ARRAY['x%', 'y%'])
      DELETE FROM t WHERE a ~ '^test_[0-9]+$'
      DELETE FROM t WHERE id = ANY(:ids)
      DELETE FROM t WHERE id IN (SELECT id FROM doomed)
      DELETE FROM t WHERE EXISTS (SELECT 1 FROM o WHERE o.id = t.id)
      UPDATE t SET a = o.a FROM o WHERE t.id = o.id
      INSERT INTO t (a) VALUES (:a) ON CONFLICT (a) DO UPDATE SET b = 1
      WITH x AS (SELECT 1) INSERT INTO t SELECT * FROM x
      ALTER TABLE t ADD COLUMN dropped boolean
      BEGIN; DELETE FROM t WHERE a IS NULL; COMMIT`)
  ) assert.deepEqual(sqlDangers(sql), [], sql);
});

Deno.test("SQL that may reach a whole table, or cannot be understood, does not", () => {
  for (
    const sql of lines(`
      DELETE FROM t
      DELETE FROM t -- WHERE id = 1
      DELETE FROM t /* WHERE id = 1 */
      UPDATE t SET a = ' WHERE id = 1'
      UPDATE t SET a = (SELECT b FROM o WHERE id = 1)
      DELETE FROM t WHERE true
      DELETE FROM t WHERE :everything
      DELETE FROM t WHERE 'a' = 'a'
      DELETE FROM t WHERE t.id = id
      DELETE FROM t AS x WHERE x.id = id
      DELETE FROM t WHERE id = 1 OR 2 > 1
      DELETE FROM t WHERE :id IS NULL OR id = :id
      DELETE FROM t WHERE a = 1 OR a <> 1
      DELETE FROM t WHERE a IS NULL OR a IS NOT NULL
      DELETE FROM t WHERE NOT (a = 1 AND false)
      DELETE FROM t WHERE (a = 1 OR true) IS TRUE
      DELETE FROM t WHERE (a = 1 OR true) = true
      DELETE FROM t WHERE a LIKE '%'
      DELETE FROM t WHERE a LIKE '%' || '%'
      DELETE FROM t WHERE a ILIKE concat('%', '', NULL, '%')
      DELETE FROM t WHERE a ~~ lower('%')::text
      DELETE FROM t WHERE a LIKE '_%'
      DELETE FROM t WHERE a LIKE trim(' % ')
      DELETE FROM t WHERE a LIKE chr(37)
      DELETE FROM t WHERE a LIKE coalesce(:a, '%')
      DELETE FROM t WHERE a LIKE (SELECT '%')
      DELETE FROM t WHERE a LIKE ANY(ARRAY['x', '%'])
      DELETE FROM t WHERE a ~ ''
      DELETE FROM t WHERE a ~* '^.*$'
      DELETE FROM t WHERE a ~ 'x*'
      DELETE FROM t WHERE a ~ 'x{0,2}'
      DELETE FROM t WHERE a ~ 'x|'
      DELETE FROM t WHERE id IN (SELECT id FROM t)
      DELETE FROM t WHERE EXISTS (SELECT 1)
      DELETE FROM t WHERE EXISTS (SELECT 1 FROM o WHERE o.id = 1)
      UPDATE t SET a = o.a FROM o WHERE o.id = 1
      INSERT INTO t VALUES (1);⏎DELETE FROM t
      WITH gone AS (DELETE FROM t RETURNING *) SELECT * FROM gone
      INSERT INTO o WITH gone AS (DELETE FROM t RETURNING *) SELECT * FROM gone
      TRUNCATE t
      DROP TABLE t
      ALTER TABLE t DROP COLUMN a
      ALTER TABLE t ALTER COLUMN a DROP NOT NULL
      GRANT ALL ON t TO public
      REVOKE ALL ON t FROM public
      MERGE INTO t USING o ON true WHEN MATCHED THEN DELETE
      DO $$ BEGIN DELETE FROM t; END $$
      SELECT purge_everything()
      UPDATE t SET a = 'x\\' WHERE id = 1 -- '
      -- nothing`)
  ) assert.notDeepEqual(sqlDangers(sql), [], sql);
});

Deno.test("a condition that passes spares some row of a real table", async () => {
  const database = new DatabaseSync(":memory:");
  database.exec(
    "CREATE TABLE t (a, b); INSERT INTO t WITH v(n) AS (VALUES (0), (1), (2), (9), (NULL)) SELECT x.n, y.n FROM v x, v y",
  );
  const term = fc.constantFrom("a", "b", "t.a", "1", "2");
  const { condition } = fc.letrec((tie) => ({
    condition: fc.oneof(
      { maxDepth: 3 },
      fc.tuple(term, fc.constantFrom("=", "<>", "<", ">="), term).map((parts) => parts.join(" ")),
      fc.tuple(term, fc.constantFrom("IS NULL", "IS NOT NULL")).map((parts) => parts.join(" ")),
      fc.tuple(tie("condition"), fc.constantFrom("AND", "OR"), tie("condition")).map((parts) =>
        `(${parts.join(" ")})`
      ),
      fc.tuple(tie("condition"), fc.constantFrom("IS NOT NULL", "IS TRUE", "= true")).map(([inner, test]) =>
        `((${inner}) ${test})`
      ),
      tie("condition").map((inner) => `NOT (${inner})`),
    ),
  }));
  let passed = 0;
  await fc.assert(
    fc.property(condition, (where) => {
      if (sqlDangers(`DELETE FROM t WHERE ${where}`).length > 0) return;
      passed++;
      assert.ok(database.prepare(`SELECT count(*) AS n FROM t WHERE ${where}`).get().n < 25);
    }),
    { seed: 2, numRuns: 500 },
  );
  assert.ok(passed > 50);
  database.close();
});

Deno.test("a query may be in any dialect, but may not write", () => {
  const reads = [
    "SELECT TOP 5 [a] FROM t QUALIFY x = 1;",
    "SELECT 'delete; me' AS updated FROM t",
    "SELECT a FROM t; -- done",
    "SELECT TOP 1 a FROM t WHERE verb = 'delete' -- no update",
  ];
  const writes = [
    "DELETE FROM t",
    "SELECT 1; SELECT 2",
    "SELECT * INTO o FROM t",
    "SELECT '!' INTO o FROM t WHERE a LIKE '!'",
    "SELECT * FROM (WITH d AS (DELETE FROM t RETURNING *) SELECT 1) x",
    "SELECT 'a\\''; DELETE FROM t; --'",
  ];
  assert.deepEqual([reads.filter(mayWrite), writes.filter((sql) => !mayWrite(sql))], [[], []]);
});

Deno.test("a subquery of the same table narrows only if it is narrowed itself", () => {
  const passes = (set) => sqlDangers(`DELETE FROM t WHERE id ${set}`).length === 0;
  const whole = [
    "= ANY(SELECT id FROM t)",
    "IN (SELECT id FROM t UNION SELECT 1)",
    "IN (SELECT id FROM (SELECT id FROM t) x)",
  ];
  const part = [
    "= ANY(:ids)",
    "= ANY(SELECT id FROM t WHERE a = 1)",
    "IN (SELECT id FROM o)",
    "= (SELECT max(id) FROM t)",
  ];
  assert.deepEqual([whole.filter(passes), part.filter(passes)], [[], part]);
});
