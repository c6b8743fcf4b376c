/** Which files are read as documents rather than as text. */

export type DocumentKind = "pdf" | "word" | "spreadsheet";

const KINDS = new Map<string, DocumentKind>([
  ["pdf", "pdf"],
  ["docx", "word"],
  ["docm", "word"],
  ["xlsx", "spreadsheet"],
  ["xlsm", "spreadsheet"],
]);

export function documentKind(path: string): DocumentKind | undefined {
  return KINDS.get(/\.(\w+)$/.exec(path)?.[1]?.toLowerCase() ?? "");
}
