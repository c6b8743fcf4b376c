import { Failure } from "../../base/failure.ts";
import { grouped } from "../../base/wording.ts";
import { separatedList } from "../separated_list.ts";
import type { Draft } from "./journal.ts";

export const MAX_TEXT_LENGTH = 100_000;
export const TAGS = separatedList(",").optional();

/** A tag that repeats another in a different case is left out. */
export function draftOf(
  { content, tags = [], category = "" }: Partial<Draft> & Pick<Draft, "content">,
): Draft {
  requireText(content, [...tags, category]);
  const spellings = Map.groupBy(tags, (tag) => tag.toLowerCase());
  return {
    content,
    tags: [...spellings.values()].flatMap((same) => same.slice(0, 1)),
    category: category.trim() || "general",
  };
}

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
