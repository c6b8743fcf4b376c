/** Long enough for most people to answer a prompt, and for an agent's next call. */
const KEPT_MS = 120_000;
export const MAX_MEMO_BYTES = 32 * 1024 * 1024;

/** Results that may soon be needed again. All go once none has been added for a while. */
export class Memo<T> {
  readonly #kept = new Map<string, T>();
  #bytes = 0;
  #expiry: ReturnType<typeof setTimeout> | undefined;

  get(key: string): T | undefined {
    return this.#kept.get(key);
  }

  /** When it is full, it takes no more. Dropping the oldest would leave a large change with no hit at all. */
  set(key: string, value: T, bytes: number): void {
    if (this.#bytes + bytes > MAX_MEMO_BYTES) return;
    this.#bytes += bytes;
    this.#kept.set(key, value);
    clearTimeout(this.#expiry);
    this.#expiry = setTimeout(() => this.close(), KEPT_MS);
  }

  close(): void {
    clearTimeout(this.#expiry);
    this.#kept.clear();
    this.#bytes = 0;
  }
}
