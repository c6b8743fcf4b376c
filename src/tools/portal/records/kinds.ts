/** The 18 kinds of record. All that differs between them is in this table. */
import * as z from "zod";
import type { JsonObject } from "../../../base/json.ts";
import type { Domain } from "../connection/setup.ts";

export type Verb = "list" | "get" | "create" | "update" | "delete";

export interface Kind {
  readonly name: KindName;
  readonly path: string;
  readonly domain: Domain;
  /** What a create takes. */
  readonly fields: z.ZodRawShape;
  /** Fields that only a create takes. */
  readonly fixed?: readonly string[];
  /** Fields that replies never hold. */
  readonly writeOnly?: readonly string[];
  /** Fields that the portal computes, besides the id and the timestamps. */
  readonly computed?: readonly string[];
  /** Operations that the portal does not offer. Without `get`, a record is picked from the list. */
  readonly lacks?: readonly Verb[];
  readonly idField?: "name";
  /** Its id may be any text. Other kinds take only a UUID. */
  readonly textId?: boolean;
  /** The field of a list reply that holds the records. Left out: the reply is a bare array. */
  readonly listedIn?: "items" | "data";
  readonly paged?: boolean;
  /** Single records are wrapped in `{data}`, in requests and replies. */
  readonly wrapped?: boolean;
  /** Query parameters of the list. */
  readonly filters?: readonly string[];
  /** Its changes are kept in history. */
  readonly mirrored?: boolean;
  readonly note?: string;
}

const name = z.string().min(1).max(256);
const short = z.string().max(255);
const id = z.guid();
const freeForm = z.record(z.string(), z.unknown()).nullish();
const tags = z.array(z.string()).nullish();
const access = z.object({ groups: z.array(z.string()).nullish() }).nullish();
const optionalText = z.string().nullish();
const order = z.int().optional();

const uiQuery = z.object({
  enabled: z.boolean(),
  page_size: z.int().nullable(),
  query_id: id.nullish(),
  filter_strategy: z.strictObject({
    type: z.enum(["blacklist", "whitelist"]).optional(),
    value: z.array(z.string()).optional(),
  }).optional(),
});

const AS_ADMIN = "ignore_access_policies_for_admin";
const CONTENT = { domain: "content", mirrored: true } as const;

export const KIND_NAMES = [
  "block",
  "layout",
  "partial",
  "theme",
  "query",
  "snippet",
  "translation",
  "dashboard",
  "tag",
  "datasource",
  "db_modification",
  "credential",
  "system",
  "user",
  "group",
  "permission",
  "access_policy",
  "api_key",
] as const;

export type KindName = typeof KIND_NAMES[number];

const TABLE: Readonly<Record<KindName, Omit<Kind, "name">>> = {
  block: {
    ...CONTENT,
    path: "/api/blocks",
    fields: {
      name,
      type: name,
      css: z.array(z.string()).nullish(),
      json_data: freeForm,
      ui_queries: z.array(uiQuery).optional(),
      tags,
      access,
    },
    filters: ["block_ids", AS_ADMIN],
    note: "Only HTML blocks can be created. Markup and script go in json_data.html, a list of strings.",
  },
  layout: {
    ...CONTENT,
    path: "/api/layouts",
    fields: { name, user_id: id.nullish(), order, icon: optionalText, json_data: freeForm, tags, access },
    filters: [AS_ADMIN],
    note: "A page. Its grid is json_data.grid, which is filled in when missing; change it with place_blocks.",
  },
  partial: { ...CONTENT, path: "/api/partials", fields: { name, json_data: freeForm } },
  theme: {
    ...CONTENT,
    path: "/api/themes",
    fields: { name, user_id: id.nullish(), json_data: freeForm, access },
    filters: [AS_ADMIN],
    note: "json_data is {customProperties, css}. synthesize_theme makes one.",
  },
  query: {
    ...CONTENT,
    path: "/api/queries",
    textId: true,
    fields: {
      name: optionalText,
      datasources: z.array(z.strictObject({ id, alias: z.string().max(63).regex(/^[A-Za-z_]\w*$/) }))
        .optional(),
      default_params: z.array(z.object({ name: z.string(), value: z.unknown() })).optional(),
      raw_sql: optionalText,
      sql_form: z.object({
        distinct: z.boolean().nullish(),
        columns: z.array(z.string()).nullish(),
        where: optionalText,
        group_by: optionalText,
        having: optionalText,
        order_by: optionalText,
        limit: z.int().nullish(),
      }).nullish(),
    },
    computed: ["columns", "params_details", "blocks"],
    listedIn: "items",
    paged: true,
    filters: ["search", "has_blocks", "datasource_id", "sort_by", "sort_direction"],
    note: "raw_sql is one SELECT from the datasources' aliases. It cannot begin with WITH.",
  },
  snippet: {
    ...CONTENT,
    path: "/api/snippets",
    fields: { name, snippet: z.string().min(1) },
    filters: ["snippet_ids"],
  },
  translation: {
    ...CONTENT,
    path: "/api/translations",
    fields: { code: z.string().min(2).max(5), name, json_data: freeForm },
  },
  dashboard: {
    ...CONTENT,
    path: "/api/dashboards",
    fields: { name, url: z.string().max(1024), order, icon: optionalText },
    computed: ["filters"],
    filters: [":filters"],
  },
  tag: {
    ...CONTENT,
    path: "/api/tags",
    textId: true,
    fields: { name },
    lacks: ["get", "update"],
    idField: "name",
    note: "Its name is its id.",
  },
  datasource: {
    domain: "data",
    mirrored: true,
    path: "/api/datasources",
    fields: {
      name,
      sql: optionalText,
      json_data: freeForm,
      tags,
      default_params: z.array(z.object({ name: z.string(), value: z.unknown().optional() })).optional(),
      database_connection: z.strictObject({ type: z.literal("stored").optional(), id: z.string() }).nullish(),
    },
    computed: ["columns", "error"],
    note: "Changing only its name or tags counts as content.",
  },
  db_modification: {
    domain: "data",
    mirrored: true,
    path: "/api/db_modifications",
    textId: true,
    fields: { name, sql: z.string(), credentials_id: optionalText, default_params: freeForm, access },
    filters: ["db_modification_ids", "db_modification_names", AS_ADMIN],
    note: "Its SQL takes :name parameters. run_db_modification runs it.",
  },
  credential: {
    domain: "admin",
    path: "/api/credentials",
    textId: true,
    fields: {
      name: z.string().min(1),
      type: z.string(),
      data: z.union([z.record(z.string(), z.unknown()), z.array(z.unknown()), z.string()]),
      tags: z.array(z.string()).optional(),
      id: z.string().optional(),
    },
    fixed: ["id"],
    writeOnly: ["data"],
    lacks: ["get"],
    listedIn: "data",
    filters: ["credentials_ids", "types", "tags"],
    note: "data cannot be read back, so an update must give all of it again.",
  },
  system: {
    domain: "admin",
    path: "/api/system",
    fields: { name, value: z.string().max(256) },
    note: "default_dashboard holds a layout's id, and theme_id a theme's.",
  },
  user: {
    domain: "admin",
    path: "/auth/users",
    fields: {
      username: short.min(1),
      fullname: short,
      password: short,
      email: short.nullish(),
      admin: z.boolean().optional(),
      source: z.string().optional(),
    },
    fixed: ["source"],
    writeOnly: ["password"],
    listedIn: "data",
    paged: true,
    filters: ["search", "source", "sort", "desc"],
    note: 'The id "me" is the account in use.',
  },
  group: {
    domain: "admin",
    path: "/auth/groups",
    fields: { name: short.min(1), source: z.string().optional() },
    computed: ["domain_name"],
    listedIn: "data",
    paged: true,
    filters: ["search", "source", "sort", "desc", "ids"],
  },
  permission: {
    domain: "admin",
    path: "/auth/permissions",
    fields: { name: short.min(1), alias: short.nullish() },
  },
  access_policy: {
    domain: "admin",
    path: "/auth/access_policies",
    fields: {
      project: short,
      subject: short.nullish(),
      subject_id: short.nullish(),
      resource: short.nullish(),
      resource_id: z.string().max(512).nullish(),
      action: short.nullish(),
      access_decision: z.string().max(16).nullish(),
    },
    listedIn: "data",
    wrapped: true,
    filters: [
      "project",
      "subjects",
      "subject_ids",
      "resources",
      "resource_ids",
      "actions",
      "access_decisions",
    ],
    note: "Listing needs query.project.",
  },
  api_key: {
    domain: "admin",
    path: "/auth/api_keys",
    fields: { user_id: id, name: short.nullish() },
    lacks: ["get", "update"],
    listedIn: "data",
    wrapped: true,
    note: "A new key is shown once, to the person, in the console.",
  },
};

export function kindOf(name: KindName): Kind {
  return { name, ...TABLE[name] };
}

export const MIRRORED_NAMES = KIND_NAMES.filter((name) => TABLE[name].mirrored);

export function idOf(kind: Kind, record: JsonObject): string {
  return String(record[kind.idField ?? "id"]);
}

export function nameOf(record: JsonObject): string | undefined {
  const name = record.name ?? record.username;
  return typeof name === "string" ? name : undefined;
}

/** Such as `block "Sales"`. The name is quoted so that it cannot pass for our own text. */
export function labelOf(kind: Kind, record: JsonObject): string {
  return `${kind.name} ${JSON.stringify((nameOf(record) ?? String(record.id ?? "")).slice(0, 80))}`;
}
