/** Checks requests and replies against Zuar's OpenAPI documents, where a copy lies beside the checkout. */
import { existsSync } from "node:fs";
import { dereference, validate } from "@cfworker/json-schema";

const FOLDER = new URL("../../../../../shared/portal-openapi/", import.meta.url);

const hasDescription = ["api.json", "auth.json"].every((name) => existsSync(new URL(name, FOLDER)));

/** Options for a test or step that needs the documents. It may skip in CI too, since they are not ours to ship. */
export const withOpenApi = (name: string) => ({
  name: hasDescription ? name : `${name} (needs Zuar's api.json and auth.json)`,
  ignore: !hasDescription,
});

function load(name) {
  // Some bounds are stored as {source, parsedValue} instead of a number.
  const text = Deno.readTextFileSync(new URL(`${name}.json`, FOLDER));
  const document = JSON.parse(text, (_, value) => value?.parsedValue ?? value);
  return { document, lookup: dereference({ components: document.components }) };
}

const APIS = hasDescription ? { api: load("api"), auth: load("auth") } : undefined;

function typed(text, schema) {
  const types = (schema.anyOf ?? [schema]).map(({ type }) => type);
  if (types.includes("array")) return text;
  return types.includes("integer") || types.includes("boolean") ? JSON.parse(text[0]) : text[0];
}

/** What is wrong with one exchange. `status` and `reply` are left out when the portal gave no regular answer. */
export function violations({ method, url, body, status, reply }) {
  // The login with a key is not in the description.
  if (!APIS || url.pathname === "/auth/login") return [];
  const [, base, ...segments] = url.pathname.split("/");
  const { document, lookup } = APIS[base];
  const problems = [];
  const check = (what, value, schema) => {
    const rooted = JSON.parse(JSON.stringify(schema).replaceAll('"#/', `"${Object.keys(lookup)[0]}#/`));
    const { errors } = validate(value, rooted, "2020-12", lookup);
    if (errors.length) {
      problems.push(
        `${method} ${url.pathname} ${what}: ${errors.at(-1).instanceLocation} ${errors.at(-1).error}`,
      );
    }
  };
  const template = Object.keys(document.paths).filter((path) => {
    const parts = path.split("/").slice(1);
    return document.paths[path][method.toLowerCase()] && parts.length === segments.length &&
      parts.every((part, i) => part.startsWith("{") || part === segments[i]);
  }).sort()[0];
  if (!template) return [`${method} ${url.pathname} is not an operation`];
  const { parameters = [], requestBody, responses } = document.paths[template][method.toLowerCase()];

  for (const name of url.searchParams.keys()) {
    if (!parameters.some((known) => known.name === name)) {
      problems.push(`${url.pathname} has no parameter ${name}`);
    }
  }
  for (const { name, in: place, required, schema } of parameters) {
    const given = place === "path"
      ? [decodeURIComponent(segments[template.split("/").indexOf(`{${name}}`) - 1])]
      : url.searchParams.getAll(name);
    if (given.length) check(name, typed(given, schema), schema);
    else if (required) problems.push(`${url.pathname} needs ${name}`);
  }
  if (requestBody) check("request", body ?? null, requestBody.content["application/json"].schema);
  else if (body !== undefined) problems.push(`${method} ${url.pathname} takes no body`);

  if (status === undefined) return problems;
  if (!responses[status]) return [...problems, `${method} ${url.pathname} never answers ${status}`];
  const schema = responses[status].content?.["application/json"].schema;
  if (schema) check("reply", reply, schema);
  return problems;
}
