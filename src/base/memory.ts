/** Node's types declare `gc`, which only a build with V8's `--expose-gc` has. */
const { gc } = globalThis as { gc?: (options: { type: "major"; flavor: "last-resort" }) => void };

/** Gives this thread's garbage back to the system. V8 would keep it for as long as nothing else happens. */
export function releaseMemory(): void {
  gc?.({ type: "major", flavor: "last-resort" });
}
