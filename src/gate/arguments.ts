import * as z from "zod";
import { Failure } from "../base/failure.ts";
import { isJsonObject } from "../base/json.ts";
import { complaint, Conformer, keyName } from "../config/conform.ts";
import type { Tool } from "./tool.ts";

const MAX_PROBLEMS = 5;

/** Gemini CLI adds `wait_for_previous` to every schema for its own scheduler, and sends it on. */
function withoutHostArguments(given: unknown): unknown {
  if (!isJsonObject(given) || !("wait_for_previous" in given)) return given;
  const { wait_for_previous: _, ...ours } = given;
  return ours;
}

/** Checks arguments against each tool's schema, which is built when the tool is first called. */
export class ArgumentParser {
  readonly #schemas = new WeakMap<Tool, z.ZodObject>();

  parse(tool: Tool, given: unknown): Record<string, unknown> {
    let schema = this.#schemas.get(tool);
    if (schema === undefined) this.#schemas.set(tool, schema = z.object(tool.input));
    const conformer = new Conformer();
    const result = schema.safeParse(conformer.conform(schema, withoutHostArguments(given) ?? {}), {
      error: complaint,
    });
    if (result.success && conformer.strays.length === 0) return result.data;
    const problems = [
      ...conformer.strays.map(({ path, valid }) =>
        `${keyName(path)} is not an argument (valid: ${valid.join(", ") || "none"})`
      ),
      ...(result.error?.issues ?? []).map(({ path, message }) =>
        `${keyName(path) || "the arguments"} ${message}`
      ),
    ];
    throw new Failure(
      "input",
      `Invalid arguments for ${tool.name}: ${problems.slice(0, MAX_PROBLEMS).join("; ")}.`,
    );
  }
}
