/** What the test portal holds and how it answers. It shares no code with the client that it tests. */
import { DatabaseSync } from "node:sqlite";

export class Refusal extends Error {
  constructor(readonly status: number, message: string) {
    super(message);
  }
}

/** Each collection's fields, with what a write that leaves one out sets it to: a PUT replaces the record. */
const DEFAULTS = {
  blocks: { css: null, json_data: null, ui_queries: [], tags: null, access: null },
  layouts: { user_id: null, order: 1000, icon: null, json_data: null, tags: null, access: null },
  partials: { json_data: null },
  themes: { user_id: null, json_data: null, access: null },
  queries: { name: null, datasources: [], default_params: [], raw_sql: null, sql_form: null, columns: null },
  snippets: {},
  translations: { json_data: null },
  dashboards: { order: 1000, icon: null, filters: null },
  tags: {},
  datasources: {
    sql: null,
    json_data: null,
    tags: null,
    default_params: [],
    database_connection: null,
    columns: null,
    error: null,
  },
  db_modifications: { credentials_id: null, default_params: null, access: null },
  credentials: { tags: [] },
  system: {},
  users: { email: null, admin: false, source: "LOCAL" },
  groups: { source: "LOCAL", domain_name: null },
  permissions: { alias: null },
  access_policies: {
    subject: null,
    subject_id: null,
    resource: null,
    resource_id: null,
    action: null,
    access_decision: null,
  },
  api_keys: { name: null },
};
const WRAPPED = ["access_policies", "api_keys"];
const LARGEST_PAGE = 50;

export class PortalState {
  records = Object.fromEntries(Object.keys(DEFAULTS).map((name) => [name, new Map()]));
  holdings = new Map();
  database = new DatabaseSync(":memory:");
  config = {
    system: { title: "Acme", smtp: { host: "mail", password: "mail-secret" } },
    database_url: "postgresql://portal:db-secret@db/portal",
  };
  #clock = Date.now() - 60_000;
  me = this.add("users", { username: "owner", fullname: "Owner", password: "first", admin: true });

  constructor() {
    this.database.exec(`CREATE TABLE orders (id INTEGER, state TEXT, total REAL);
      INSERT INTO orders VALUES (1, 'CA', 10), (2, 'CA', 9), (3, 'TX', 101), (4, NULL, 20)`);
  }

  add(collection, fields) {
    const now = new Date(this.#clock += 1).toISOString();
    const record = {
      ...DEFAULTS[collection],
      id: crypto.randomUUID(),
      created_at: now,
      updated_at: now,
      ...fields,
    };
    this.records[collection].set(collection === "tags" ? record.name : record.id, record);
    return record;
  }

  /** As someone else would, in the portal's own editor. */
  edit(collection, id, fields) {
    const { updated_at: _, ...record } = this.get(collection, id);
    return this.add(collection, { ...record, ...fields });
  }

  all(collection) {
    return [...this.records[collection].values()];
  }

  get(collection, id) {
    if (!this.records[collection].has(id)) throw new Refusal(404, "Not found");
    return this.records[collection].get(id);
  }

  /** The status and body of the answer. */
  answer(method, url, body) {
    const [, , collection, id, action] = url.pathname.split("/").map(decodeURIComponent);
    const special = this.#special(
      `${method} ${collection}${action ? `/*/${action}` : id === "run" ? "/run" : ""}`,
      id,
      body,
    );
    if (special !== undefined) return [200, special];
    const one = (record) =>
      WRAPPED.includes(collection)
        ? { data: this.#shown(collection, record) }
        : this.#shown(collection, record);
    const fields = WRAPPED.includes(collection) ? body?.data : body;
    if (method === "POST") {
      const reply = one(this.add(collection, fields));
      return [201, collection === "api_keys" ? { data: { ...reply.data, key: "brand-new-key" } } : reply];
    }
    if (id === undefined) return [200, this.#list(collection, url.searchParams)];
    const record = this.get(collection, id);
    if (method === "GET") return [200, one(record)];
    if (method === "PUT") {
      const { created_at, password, source } = record;
      return [
        200,
        one(
          this.add(collection, {
            ...collection === "users" && { password, source },
            ...fields,
            id,
            created_at,
          }),
        ),
      ];
    }
    this.records[collection].delete(id);
    return collection === "queries" ? [204, undefined] : [200, one(record)];
  }

  #shown(collection, record) {
    const hidden = {
      users: ["password"],
      credentials: ["data", "created_at", "updated_at"],
      queries: ["created_at"],
      tags: ["id"],
      api_keys: ["updated_at"],
    };
    return Object.fromEntries(Object.entries(record).filter(([key]) => !hidden[collection]?.includes(key)));
  }

  #list(collection, query) {
    const all = this.all(collection).map((record) => this.#shown(collection, record))
      .filter(({ project }) => !query.has("project") || project === query.get("project"));
    const [offset, limit] = [
      Number(query.get("offset")),
      Math.min(LARGEST_PAGE, Number(query.get("limit") ?? 50)),
    ];
    const page = all.slice(offset, offset + limit);
    if (collection === "queries") {
      const items = page.map((item) => ({
        ...item,
        blocks: [],
        datasources: item.datasources.map((link) => ({ ...link, name: "x" })),
      }));
      return { items, total: all.length, limit, offset };
    }
    if (collection === "users" || collection === "groups") {
      return { data: page, pagination: { limit, offset, count: page.length } };
    }
    return [...WRAPPED, "credentials"].includes(collection) ? { data: all } : all;
  }

  #rows(sql, limit) {
    const statement = this.database.prepare(`SELECT * FROM (${sql})`);
    statement.setReturnArrays(true);
    const rows = statement.all();
    return {
      sql,
      columns: statement.columns().map(({ name, type }) => ({ name, type })),
      data: rows.slice(0, limit),
      count: rows.length,
    };
  }

  #special(route, id, body) {
    const me = () => this.#shown("users", this.get("users", this.me.id));
    const held = /^(GET|PUT) users\/\*\/(groups|permissions)$/.exec(route);
    if (held) {
      if (body) this.holdings.set(id + held[2], body[held[2]]);
      return (this.holdings.get(id + held[2]) ?? []).map((each) => this.get(held[2], each));
    }
    switch (route) {
      case "GET about":
        return {
          user: {
            id: me().id,
            username: me().username,
            fullname: me().fullname,
            is_admin: me().admin,
            groups: [],
          },
        };
      case "GET version":
        return { data: { portal: { version: "1.19.0" } } };
      case "POST passwd":
        if (body.old_password !== this.get("users", this.me.id).password) {
          throw new Refusal(400, "Wrong password");
        }
        this.edit("users", this.me.id, { password: body.new_password });
        return me();
      case "PATCH me":
        this.edit("users", this.me.id, body);
        return me();
      case "GET me":
        return me();
      case "GET config": {
        const rest = {
          openapi_url: "",
          openapi_prefix: "",
          debug: false,
          target_database_url: "",
          admin: true,
          version: "1",
        };
        return { ...rest, partials: {}, payload: {}, thoughtspot: {}, permissions: [], ...this.config };
      }
      case "PUT config": {
        const parent = body.path.slice(0, -1).reduce((at, key) => at[key] ??= {}, this.config);
        parent[body.path.at(-1)] = body.merge ? { ...parent[body.path.at(-1)], ...body.value } : body.value;
        return {};
      }
      case "POST queries/*/execute": {
        const { datasources, raw_sql } = this.get("queries", id);
        const tables = datasources.map(({ id, alias }) => `${alias} AS (${this.get("datasources", id).sql})`);
        return {
          ...this.#rows(`WITH ${tables.join(", ")} SELECT * FROM (${raw_sql})`, body.dsl?.limit),
          params: {},
        };
      }
      case "POST datasources/*/data": {
        const datasource = this.get("datasources", id);
        const results = body.queries.map(({ limit }) => {
          const base = { offset: 0, limit, execution_time: 0 };
          try {
            return { ...base, ...this.#rows(datasource.sql, limit) };
          } catch (error) {
            return { ...base, sql: datasource.sql, columns: [], data: [], error: error.message };
          }
        });
        return { ...datasource, results, execution_time: 0 };
      }
      case "POST db_modifications/run":
        return body.db_modifications.map((run) => {
          const { sql } = this.all("db_modifications").find(({ name }) => name === run.name);
          const results = (run.params_list ?? [run.params ?? {}]).map((params) => {
            try {
              return { sql, params, result: { rowcount: this.database.prepare(sql).run(params).changes } };
            } catch (error) {
              return { sql, params, error: { message: error.message } };
            }
          });
          return { db_modification: run, results };
        });
    }
  }
}
