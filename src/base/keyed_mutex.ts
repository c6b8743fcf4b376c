/** Makes work that shares a key run one after another, in order of arrival. */
export class KeyedMutex {
  readonly #last = new Map<string, Promise<void>>();

  async run<T>(keys: Iterable<string>, work: () => Promise<T>): Promise<T> {
    const { promise: mine, resolve: finish } = Promise.withResolvers<void>();
    const held = [...keys];
    // Queueing for all keys in one step is what rules out deadlock.
    const ahead = held.map((key) => this.#last.get(key));
    for (const key of held) this.#last.set(key, mine);
    try {
      await Promise.all(ahead);
      return await work();
    } finally {
      for (const key of held) if (this.#last.get(key) === mine) this.#last.delete(key);
      finish();
    }
  }

  /** For an owner with a single queue, and so no use for keys. */
  runAlone<T>(work: () => Promise<T>): Promise<T> {
    return this.run([""], work);
  }
}
