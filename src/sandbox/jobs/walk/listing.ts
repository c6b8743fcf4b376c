/** The entries of one folder, before any rule is applied. */

export interface Listed {
  readonly name: string;
  readonly kind: "file" | "folder" | "link" | "special";
}

export class Listing<Item extends Listed = Listed> {
  #answers: WeakMap<RegExp, boolean> | undefined;

  /** `items` are sorted by name. */
  constructor(readonly items: readonly Item[]) {}

  static read(folder: string): Listing {
    const items: Listed[] = [];
    for (const { name, isFile, isDirectory, isSymlink } of Deno.readDirSync(folder)) {
      items.push({ name, kind: isFile ? "file" : isDirectory ? "folder" : isSymlink ? "link" : "special" });
    }
    return new Listing(items.sort((a, b) => a.name < b.name ? -1 : 1));
  }

  /** Whether any name passes `test`. The answer is remembered, since the index walks a listing many times. */
  has(test: RegExp): boolean {
    let answer = this.#answers?.get(test);
    if (answer === undefined) {
      answer = this.items.some(({ name }) => test.test(name));
      (this.#answers ??= new WeakMap()).set(test, answer);
    }
    return answer;
  }
}
