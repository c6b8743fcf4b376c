import { Failure } from "../../base/failure.ts";
import { grouped } from "../../base/wording.ts";

export const MAX_TEXT_LENGTH = 100_000;

/** Entries and notes are kept with no approval, so their size is bounded, that of their labels included. */
export function requireText(content: string, labels: readonly string[] = []): void {
  if (content.trim() === "") throw new Failure("input", "The content is empty, so nothing was saved.");
  if (content.length + labels.join(" ").length > MAX_TEXT_LENGTH) {
    throw new Failure(
      "limit",
      `That is over ${grouped(MAX_TEXT_LENGTH)} characters. Save it as a file instead.`,
    );
  }
}
