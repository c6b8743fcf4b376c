import { releaseMemory } from "./memory.ts";

/** Long enough for most people to answer a prompt, and for an agent's next call. */
const KEPT_MS = 120_000;
export const MAX_MEMO_BYTES = 32 * 1024 * 1024;
/** For a key and the objects around a result, which are most of a small one. */
const ENTRY_BYTES = 1024;

/** Results that may soon be needed again. All go once none has been added for a while. */
export class Memo<T> {
  readonly #kept = new Map<string, { readonly value: T; readonly bytes: number }>();
  #bytes = 0;
  #expiry: ReturnType<typeof setTimeout> | undefined;

  get(key: string): T | undefined {
    return this.#kept.get(key)?.value;
  }

  /** False when it is full. Dropping the oldest would leave a large change with no hit at all. */
  set(key: string, value: T, bytes: number): boolean {
    const replaced = this.#kept.get(key);
    const total = this.#bytes + (replaced ? bytes - replaced.bytes : bytes + ENTRY_BYTES);
    if (total > MAX_MEMO_BYTES) return false;
    this.#bytes = total;
    this.#kept.set(key, { value, bytes });
    clearTimeout(this.#expiry);
    this.#expiry = setTimeout(() => {
      this.close();
      releaseMemory();
    }, KEPT_MS);
    return true;
  }

  close(): void {
    clearTimeout(this.#expiry);
    this.#kept.clear();
    this.#bytes = 0;
  }
}
