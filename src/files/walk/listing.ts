/** The entries of one folder, before any rule is applied. */

export interface Listed {
  readonly name: string;
  readonly kind: "file" | "folder" | "link" | "special";
}

export class Listing<Item extends Listed = Listed> {
  #answers: WeakMap<RegExp, boolean> | undefined;

  /** `items` are sorted by name. */
  constructor(readonly items: readonly Item[]) {}

  static read(folder: string, wanted?: (name: string) => boolean): Listing {
    const names: string[] = [];
    const otherKinds = new Map<string, Listed["kind"]>();
    for (const { name, isFile, isDirectory, isSymlink } of Deno.readDirSync(folder)) {
      if (wanted?.(name) === false) continue;
      names.push(name);
      if (!isFile) otherKinds.set(name, isDirectory ? "folder" : isSymlink ? "link" : "special");
    }
    // Plain strings sort three times as fast as objects.
    return new Listing(names.sort().map((name) => ({ name, kind: otherKinds.get(name) ?? "file" })));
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
