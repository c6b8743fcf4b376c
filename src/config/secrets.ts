/** Keys and passwords that the person gave us, in one owner-only file that no tool can reach. */
import { join } from "node:path";
import * as z from "zod";
import { asFailure, isMissing } from "../base/failure.ts";
import { withFileLock, writeOwnFile } from "../base/own_files.ts";
import { decodeText } from "../base/text.ts";
import type { Locations } from "./settings.ts";

const BY_NAME = z.record(z.string(), z.string());

export class Secrets {
  readonly #file: string;

  constructor(locations: Locations) {
    this.#file = join(locations.home, "secrets.json");
  }

  /** Read afresh each time, so that a change needs no restart. */
  all(): Record<string, string> {
    try {
      return BY_NAME.parse(
        JSON.parse(decodeText(Deno.readFileSync(this.#file)) ?? ""),
      );
    } catch (error) {
      if (isMissing(error)) return {};
      // A parser's message could quote a secret.
      const damaged = error instanceof SyntaxError || error instanceof z.ZodError;
      throw asFailure(
        damaged ? new Error("it is not a JSON object of strings.") : error,
        `read ${this.#file}`,
      );
    }
  }

  get(name: string): string | undefined {
    return this.all()[name];
  }

  /** `undefined` removes the secret. */
  set(name: string, value: string | undefined): void {
    withFileLock(
      this.#file,
      () => writeOwnFile(this.#file, JSON.stringify({ ...this.all(), [name]: value }, null, 2)),
    );
  }
}
