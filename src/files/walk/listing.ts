/** The entries of one folder, before any rule is applied. */

export interface Listed {
  readonly name: string;
  readonly kind: "file" | "folder" | "link" | "special";
}

const KINDS: readonly Listed["kind"][] = ["file", "folder", "link", "special"];

/** Entries as one string, to send or store: a digit for each one's kind, then the names, with slashes between. */
export function packed(items: readonly Listed[]): string {
  const kinds = items.map(({ kind }) => KINDS.indexOf(kind)).join("");
  return [kinds, ...items.map(({ name }) => name)].join("/");
}

export function unpacked(text: string): Listed[] {
  return text.split("/").slice(1).map((name, i) => ({ name, kind: KINDS[Number(text[i])] ?? "special" }));
}

export class Listing<Item extends Listed = Listed> {
  /** `items` are sorted by name. */
  constructor(readonly items: readonly Item[]) {}

  static read(folder: string): Listing {
    const names: string[] = [];
    const others: Listed[] = [];
    for (const { name, isFile, isDirectory, isSymlink } of Deno.readDirSync(folder)) {
      if (isFile) names.push(name);
      else others.push({ name, kind: isDirectory ? "folder" : isSymlink ? "link" : "special" });
    }
    // Plain strings sort three times as fast as objects, and most entries are files.
    names.sort();
    others.sort((a, b) => a.name < b.name ? 1 : -1);
    const items: Listed[] = [];
    let other = others.pop();
    for (const name of names) {
      for (; other && other.name < name; other = others.pop()) items.push(other);
      items.push({ name, kind: "file" });
    }
    for (; other; other = others.pop()) items.push(other);
    return new Listing(items);
  }

  /** Whether any name passes `test`. */
  has(test: RegExp): boolean {
    return this.items.some(({ name }) => test.test(name));
  }

  includes(name: string): boolean {
    return this.items.find((item) => item.name >= name)?.name === name;
  }
}
