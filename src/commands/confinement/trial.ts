/** Runs a real profile, and checks both ways: what must work does, and what must not does not. */
import { join } from "node:path";
import { asFailure, orUndefined } from "../../base/failure.ts";
import { isPresent } from "../../base/presence.ts";
import { Redactor } from "../../policy/redactor.ts";
import { runToEnd } from "../../processes/child.ts";
import type { Mechanism } from "./mechanism.ts";
import { MANY_MASKS } from "./many_masks.ts";
import type { Access } from "./view.ts";

const PROBE = `fail() { echo "$1" >&2; exit 1; }
read -r text < open && [ "$text" = open ] || fail "the project cannot be read"
echo made > made || fail "the project cannot be written"
(umount hidden0; exec < hidden0) 2>/dev/null && fail "a hidden file can be read"
(exec < "/proc/1/root$PWD/hidden0") 2>/dev/null && fail "a hidden file can be read through /proc"
(echo secret > hidden0) 2>/dev/null && fail "a hidden file can be written"
(read -r text < ../outside) 2>/dev/null && fail "a file outside the project can be read"
(echo x > ../frozen/new) 2>/dev/null && fail "a read-only folder can be written"
[ -z "$0" ] || ! (exec 3<>"/dev/tcp/127.0.0.1/$0" || nc -z 127.0.0.1 "$0") 2>/dev/null || fail "the network can be reached"`;

export interface Trial {
  /** The system's folders, as commands get them. */
  readonly system: readonly string[];
  /** A new folder, which is removed afterwards. It stands for the home. */
  readonly folder: string;
  readonly manyMasks?: boolean;
}

/** Why the mechanism cannot be relied on, if it cannot. */
export async function whyNot(
  mechanism: Mechanism,
  { system, folder, manyMasks }: Trial,
): Promise<string | undefined> {
  // A binary that was compiled for one config may not listen.
  const listener = orUndefined(() => Deno.listen({ hostname: "127.0.0.1", port: 0 }));
  try {
    const cwd = join(folder, "project");
    const hidden = Array.from({ length: manyMasks ? MANY_MASKS + 1 : 1 }, (_, i) => join(cwd, `hidden${i}`));
    for (const path of [cwd, join(folder, "frozen")]) Deno.mkdirSync(path);
    for (const path of [...hidden, join(folder, "outside")]) Deno.writeTextFileSync(path, "secret\n");
    Deno.writeTextFileSync(join(cwd, "open"), "open\n");
    const paths = new Map<string, Access>([
      ...system.filter((path) => isPresent(path)).map((path) => [path, "read"] as const),
      [folder, "empty"],
      [join(folder, "frozen"), "read"],
      [cwd, "write"],
      ...hidden.map((path) => [path, "hidden-file"] as const),
    ]);
    const program = isPresent("/bin/bash") ? "/bin/bash" : "/bin/sh";
    const failures = await Promise.all([false, true].map(async (network) => {
      const args = ["-c", PROBE, network ? "" : `${listener?.addr.port ?? ""}`];
      const launch = mechanism.wrap({ program, args, env: {}, cwd }, { paths, network }, "call");
      const { code, stderr } = await runToEnd(launch, { timeoutMs: 20_000, maxBytes: 2000 });
      return code === 0 ? undefined : stderr.text(new Redactor(undefined)).trim() || `exit code ${code}`;
    }));
    return failures.find(Boolean) ?? (isPresent(join(cwd, "made")) ? undefined : "what it writes is lost");
  } catch (error) {
    return asFailure(error).message;
  } finally {
    listener?.close();
    await Deno.remove(folder, { recursive: true }).catch(() => {});
  }
}
