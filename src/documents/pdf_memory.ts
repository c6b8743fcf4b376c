/**
 * PDF.js has no setting that limits what it unpacks, and ending its worker takes seconds. But without the
 * runtime's decompressor, every one of its filters writes into byte arrays that it makes as it goes.
 */
import { inflatesTooFar, MAX_INFLATED_BYTES } from "./document.ts";

/** A buffer grows by doubling, so the arrays for a stream add up to at most four times its size. */
const MAX_ALLOCATED_BYTES = 4 * MAX_INFLATED_BYTES;

/** Runs `work` with those arrays counted. A worker does one job at a time, so no other job sees the swap. */
export async function withBoundedUnpacking<T>(work: () => Promise<T>): Promise<T> {
  const usual = { Uint8Array, Int8Array, DecompressionStream };
  let left = MAX_ALLOCATED_BYTES;
  const counting = <Kind extends object>(kind: Kind) =>
    new Proxy(kind, {
      construct(target, args) {
        if (typeof args[0] === "number" && (left -= args[0]) < 0) throw inflatesTooFar();
        return Reflect.construct(target as Uint8ArrayConstructor, args);
      },
    });
  Object.assign(globalThis, {
    Uint8Array: counting(Uint8Array),
    Int8Array: counting(Int8Array),
    DecompressionStream: undefined,
  });
  // PDF.js passes over a stream that throws, so the refusal is repeated at the end.
  return await work().finally(() => {
    Object.assign(globalThis, usual);
    if (left < 0) throw inflatesTooFar();
  });
}
