import { type AnyNode, parse } from "acorn";
import { base } from "acorn-walk";
import type { Script } from "./markup.ts";
import type { Hit, Rule } from "./rules.ts";

const GLOBAL_OBJECT = /^(window|globalThis|self|top|parent)\./;

/** Rules that fire on a mention of a dotted name. */
const FORBIDDEN: readonly (readonly [Rule, RegExp])[] = [
  ["no_unsafe_js", /^(eval|document\.write(ln)?)$/],
  ["no_deprecated_data_api", /^currentBlock\.(data|columns|siteConfig)$/],
  ["no_data_polling", /^(setInterval|"DOMContentLoaded")$/],
  ["no_amcharts_loader", /^AMCHARTS_LOADER$/],
];

/** `a.b["c"]` as "a.b.c", a call as "a.b()" and a string in quotes. Any other expression is "?". */
function nameOf(node: AnyNode, depth = 4): string {
  if (depth === 0) return "?";
  switch (node.type) {
    case "Identifier":
      return node.name;
    case "Literal":
      return typeof node.value === "string" ? `"${node.value}"` : "?";
    case "MemberExpression": {
      const { property, computed } = node;
      const key = computed ? property.type === "Literal" ? `${property.value}` : "?" : nameOf(property);
      return `${nameOf(node.object, depth - 1)}.${key}`.replace(GLOBAL_OBJECT, "");
    }
    case "CallExpression":
    case "NewExpression":
      return `${nameOf(node.callee, depth - 1)}()`;
    case "FunctionExpression":
    case "ArrowFunctionExpression":
      return "function";
    case "AwaitExpression":
      return "await";
    default:
      return "?";
  }
}

/** The names that a node declares or destructures, which the walk does not reach as expressions. */
function boundNames(node: AnyNode): string[] {
  const keys = (properties: readonly AnyNode[]) =>
    properties.flatMap((property) => property.type === "Property" ? [nameOf(property.key)] : []);
  if (node.type === "ObjectExpression") return keys(node.properties).map((key) => `{}.${key}`);
  if (node.type !== "VariableDeclarator") return [];
  const { id, init } = node;
  return id.type === "ObjectPattern" && init
    ? keys(id.properties).map((key) => `${nameOf(init)}.${key}`)
    : [nameOf(id)];
}

type Step = (
  node: AnyNode,
  state: undefined,
  next: (node: AnyNode, state: undefined, as?: string) => void,
) => void;

/** Every node but the names of properties. The library's own walk overflows the stack on a long chain of `+`. */
function* nodesOf(program: AnyNode): Generator<AnyNode> {
  const steps = base as unknown as Readonly<Record<string, Step>>;
  const pending: [AnyNode, string | undefined][] = [[program, undefined]];
  for (let next = pending.pop(); next !== undefined; next = pending.pop()) {
    const [node, as] = next;
    if (as === undefined) yield node;
    steps[as ?? node.type]?.(node, undefined, (child, _, kind) => pending.push([child, kind]));
  }
}

export function inspectScripts(scripts: readonly Script[], bound: boolean): Hit[] {
  const hits: Hit[] = [];
  const names = new Set<string>();
  for (const { source, offset, type } of scripts) {
    const hit = (rule: Rule, at: number, detail?: string) =>
      hits.push({ rule, field: "html", offset: offset + (type === "handler" ? 0 : at), detail });
    try {
      const program = parse(source, {
        ecmaVersion: "latest",
        sourceType: type === "module" ? "module" : "script",
        allowReturnOutsideFunction: true,
        allowAwaitOutsideFunction: true,
      });
      for (const node of nodesOf(program)) {
        for (const name of [nameOf(node), ...boundNames(node)]) {
          names.add(name);
          for (const [rule, pattern] of FORBIDDEN) if (pattern.test(name)) hit(rule, node.start);
          if (name === "Function()") hit("no_unsafe_js", node.start);
        }
      }
    } catch (error) {
      // An attribute may be a template, which becomes a script only once AngularJS has filled it in.
      if (type === "handler" && source.includes("{{")) continue;
      const { message, pos = 0 } = error as Error & { pos?: number };
      hit("script_syntax", pos, message.replace(/ \(\d+:\d+\)$/, ""));
    }
  }
  if (scripts.every(({ type }) => type === "handler") || hits.some(({ rule }) => rule === "script_syntax")) {
    return hits;
  }

  const has = (pattern: RegExp) => names.values().some((name) => !name.startsWith('"') && pattern.test(name));
  const debugs = has(/(^|\.)(DEBUG\w*|debug|verboseLogging)$/);
  const lacking: readonly (readonly [Rule, boolean])[] = [
    ["require_top_level_config", !debugs && !has(/^\w*CONFIG\w*$/)],
    ["require_debug_toggle", !debugs],
    ["require_init", !has(/^(init\w*|function)\(\)$/)],
    [
      "require_loaded_callback",
      has(/^(await|fetch\(\)|Promise\(\)|zPortal\.resources\.load)$|\.then\(\)$/) &&
      !has(/getOnLoadedCallback$/),
    ],
    ["require_query_binding", !bound && has(/^currentBlock\.(queryResults|data)$/)],
  ];
  return [...hits, ...lacking.filter(([, fires]) => fires).map(([rule]): Hit => ({ rule, field: "html" }))];
}
