/** An office's shared folder: pages of this manual and order lists, as pandoc and LibreOffice save them. */
import { globSync, renameSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { run } from "../../ship/project.ts";
import { checkOut } from "./job.ts";

const KINDS = [
  { folder: "Contracts", extension: "docx", count: 20 },
  { folder: "Notes", extension: "md", count: 10 },
  { folder: "Orders", extension: "xlsx", count: 10 },
  { folder: "Sent", extension: "pdf", count: 10 },
];
const ORDER_ROWS = 300;

function page(text: string, address: string): string {
  return text.replace("\n## ", `\nQuestions go to the office at ${address}, by post or in person.\n\n## `);
}

function orders(seed: number, address: string): string {
  const rows = Array.from({ length: ORDER_ROWS }, (_, row) => {
    const n = seed * ORDER_ROWS + row;
    const to = row === 40 + seed ? `Our office at ${address}` : `${n % 97 + 1} Station Road`;
    return `${10_000 + n},2026-0${n % 9 + 1}-${n % 18 + 10},Part ${n * 7 % 311},${n % 12 + 1},${
      n % 890 / 4
    },${to}`;
  });
  return ["Order,Date,Item,Quantity,Price,Deliver to", ...rows, ""].join("\n");
}

/** Makes the files under `base`, and gives their folder. Every third file of each kind holds `address`. */
export async function makeOfficeFolder(base: string, address: string): Promise<string> {
  const [repository, cwd, office] = [join(base, "repository"), join(base, "drafts"), join(base, "office")];
  await checkOut(repository);
  Deno.mkdirSync(cwd);
  const pages = globSync(join(repository, "docs", "*.md")).sort().map((path) => Deno.readTextFileSync(path));
  const profile = `-env:UserInstallation=${pathToFileURL(join(base, "profile"))}`;
  let next = 0;
  for (const { folder, extension, count } of KINDS) {
    const names = Array.from({ length: count }, (_, i) => `${folder} 2026-${i + 1}`);
    for (const [i, name] of names.entries()) {
      const here = i % 3 === 1 ? address : "3 Castle Square";
      if (extension === "xlsx") Deno.writeTextFileSync(join(cwd, `${name}.csv`), orders(i, here));
      else Deno.writeTextFileSync(join(cwd, `${name}.md`), page(pages[next++ % pages.length] ?? "", here));
      if (/docx|pdf/.test(extension)) await run("pandoc", [`${name}.md`, "-o", `${name}.docx`], { cwd });
    }
    if (/xlsx|pdf/.test(extension)) {
      const sources = names.map((name) => `${name}.${extension === "pdf" ? "docx" : "csv"}`);
      await run("soffice", [profile, "--headless", "--convert-to", extension, ...sources], { cwd });
    }
    Deno.mkdirSync(join(office, folder), { recursive: true });
    for (const name of names) {
      renameSync(join(cwd, `${name}.${extension}`), join(office, folder, `${name}.${extension}`));
    }
  }
  return office;
}
