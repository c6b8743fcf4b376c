/** What a check found. A `problem` keeps something from working, and makes `doctor` exit with 1. */
export type Finding =
  | { readonly level: "ok" | "note"; readonly text: string }
  | { readonly level: "warning" | "problem"; readonly text: string; readonly fix: string };

export const ok = (text: string): Finding => ({ level: "ok", text });
export const note = (text: string): Finding => ({ level: "note", text });
export const warning = (text: string, fix: string): Finding => ({ level: "warning", text, fix });
export const problem = (text: string, fix: string): Finding => ({ level: "problem", text, fix });
