import { dirname } from "node:path";

/** `path`, then each folder above it. */
export function* upFrom(path: string): Generator<string, void> {
  for (let at = path, last = ""; at !== last; last = at, at = dirname(at)) yield at;
}

/** Real paths, each standing for itself and all under it. A question costs the depth of the path asked about. */
export class PathSet {
  readonly #paths = new Set<string>();
  readonly #folders = new Set<string>();

  constructor(paths: Iterable<string> = []) {
    for (const path of paths) this.add(path);
  }

  add(path: string): void {
    this.#paths.add(path);
    for (const folder of upFrom(dirname(path))) this.#folders.add(folder);
  }

  /** `path` is one of them, or lies under one. */
  covers(path: string): boolean {
    return upFrom(path).some((above) => this.#paths.has(above));
  }

  /** One of them lies under `folder`. */
  reachesInto(folder: string): boolean {
    return this.#folders.has(folder);
  }

  overlaps(path: string): boolean {
    return this.reachesInto(path) || this.covers(path);
  }
}

/** The innermost folder that is or holds each of `folders`. */
export function commonFolder([first = "", ...others]: readonly string[]): string {
  const holdsAll = (above: string) => others.every((other) => upFrom(other).some((own) => own === above));
  return upFrom(first).find(holdsAll) ?? first;
}
