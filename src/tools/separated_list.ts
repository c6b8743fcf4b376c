import * as z from "zod";

/** A list of texts, which may also be given as one text with a separator between them. */
export function separatedList(separator: string): z.ZodType<string[]> {
  const split = (text: string): unknown => {
    try {
      // Some hosts send a list as JSON text.
      return text.trimStart().startsWith("[") ? JSON.parse(text) : text.split(separator);
    } catch {
      return text.split(separator);
    }
  };
  return z.preprocess((given) => typeof given === "string" ? split(given) : given, z.array(z.string()))
    .transform((items) => items.map((item) => item.trim()).filter((item) => item !== ""));
}
