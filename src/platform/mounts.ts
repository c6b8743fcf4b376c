/** Tells when Linux has mounted or unmounted something. That changes where paths lead, and inotify says nothing. */
import { Buffer } from "node:buffer";

const LIBC = {
  open: { parameters: ["buffer", "i32"], result: "i32" },
  poll: { parameters: ["buffer", "usize", "i32"], result: "i32" },
  close: { parameters: ["i32"], result: "i32" },
} as const;

const O_RDONLY_CLOEXEC = 0o2000000;
const POLLPRI = 0x2;

export class MountWatch {
  private constructor(
    private readonly libc: Deno.DynamicLibrary<typeof LIBC>,
    private readonly descriptor: number,
  ) {}

  /** Throws where the system or our permissions do not allow it. */
  static open(): MountWatch {
    const libc = Deno.dlopen("libc.so.6", LIBC);
    const descriptor = libc.symbols.open(Buffer.from("/proc/self/mounts\0"), O_RDONLY_CLOEXEC);
    if (descriptor >= 0) return new MountWatch(libc, descriptor);
    libc.close();
    throw new Error("The list of mounts cannot be opened.");
  }

  /** Whether a mount has changed since the last time that this was asked. */
  takeChanged(): boolean {
    // A `struct pollfd`, on a little-endian processor. A signal interrupts it only if there is no change.
    return this.libc.symbols.poll(Int32Array.of(this.descriptor, POLLPRI), 1n, 0) > 0;
  }

  close(): void {
    this.libc.symbols.close(this.descriptor);
    this.libc.close();
  }
}
