/** Which files are read as documents rather than as text. */

const EXTENSIONS = {
  pdf: ["pdf"],
  word: ["docx", "docm", "dotx", "dotm"],
  spreadsheet: ["xlsx", "xlsm", "xltx", "xltm", "xls", "ods", "ots"],
  presentation: ["pptx", "pptm", "ppsx", "ppsm", "potx", "potm"],
  odt: ["odt", "ott"],
  odp: ["odp", "otp"],
  rtf: ["rtf"],
  epub: ["epub"],
  notebook: ["ipynb"],
};

export type DocumentKind = keyof typeof EXTENSIONS;

const KINDS = new Map(
  Object.entries(EXTENSIONS).flatMap(([kind, extensions]) =>
    extensions.map((extension) => [extension, kind as DocumentKind])
  ),
);

/** The documents that have no reader: their extensions, what they are, and what to save them as. */
const UNREAD_KINDS = [
  ["doc dot", "a Word document in the format from before 2007", ".docx"],
  ["ppt pps pot", "a PowerPoint presentation in the format from before 2007", ".pptx"],
  ["xlsb", "a binary Excel workbook", ".xlsx"],
  ["xlt", "an Excel template in the format from before 2007", ".xlsx"],
  ["pages", "an Apple Pages document", ".docx or .pdf"],
  ["numbers", "an Apple Numbers spreadsheet", ".xlsx"],
  ["key", "an Apple Keynote presentation, or a binary key", ".pptx, if it is a presentation"],
  ["wpd wps wri sxw abw hwp hwpx", "a document of another word processor", ".docx or .pdf"],
  ["sxc wk1 wk3 wk4 et gnumeric", "a workbook of another spreadsheet program", ".xlsx"],
  ["sxi dps", "a presentation of another program", ".pptx"],
  ["odg otg odf odm", "an OpenDocument drawing, formula or master document", ".pdf"],
  ["vsd vsdx", "a Visio drawing", ".pdf"],
  ["pub", "a Publisher document", ".pdf"],
  ["one", "a OneNote section", ".docx or .pdf"],
  ["msg", "an Outlook message", ".eml or .txt"],
  ["mdb accdb odb", "an Access or LibreOffice database", ".xlsx or .csv, table by table"],
  ["xps oxps djvu indd", "a page layout file", ".pdf"],
  ["mobi azw azw3", "a Kindle book", ".epub"],
] as const;

function extensionOf(path: string): string {
  const dot = path.lastIndexOf(".");
  return dot < 0 ? "" : path.slice(dot + 1).toLowerCase();
}

export function documentKind(path: string): DocumentKind | undefined {
  return KINDS.get(extensionOf(path));
}

/** These kinds are text files underneath, so they can also be read and written as such. */
export function isStoredAsText(kind: DocumentKind): boolean {
  return kind === "rtf" || kind === "notebook";
}

/** What to say of a binary file that is a document of a kind that we do not read. */
export function adviceOnUnreadKind(path: string): string | undefined {
  const [, what, saveAs] = UNREAD_KINDS.find(([names]) => names.split(" ").includes(extensionOf(path))) ?? [];
  return what && `It is ${what}, which is not read. The person can save or export it as ${saveAs}.`;
}
