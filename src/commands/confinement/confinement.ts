import { join } from "node:path";
import { sha256 } from "../../base/digest.ts";
import { writeOwnFile } from "../../base/own_files.ts";
import { entryAt, isPresent } from "../../base/presence.ts";
import type { Settings } from "../../config/settings.ts";
import type { Runtime } from "../../gate/runtime.ts";
import type { Environment } from "../../platform/programs.ts";
import { realIfVisible } from "../../platform/real_path.ts";
import type { PathPolicy } from "../../policy/paths.ts";
import type { Launch } from "../../processes/child.ts";
import { ChildEnvironment } from "../../processes/environment.ts";
import { MaskCache } from "./mask_cache.ts";
import type { Mark } from "./mask_jobs.ts";
import { findMechanism, type Lifetime, type Mechanism } from "./mechanism.ts";
import { placesFor, type Wanted } from "./places.ts";
import { type Needs, viewFor } from "./view.ts";

export interface Confining extends Needs, Omit<Wanted, "env"> {
  readonly paths: PathPolicy;
}

/** These name sockets and files that a confined command cannot reach. */
const DESKTOP =
  /^(DISPLAY|WAYLAND_DISPLAY|XAUTHORITY|DBUS_\w+|XDG_RUNTIME_DIR|SSH_A\w+|TMUX\w*|TMPDIR|TE?MP)$/;

/** State that is cached for one version of the settings. */
interface Prepared {
  readonly settings: Settings;
  readonly mechanism: Promise<Mechanism | string>;
  readonly roots: MaskCache;
  readonly dependencies: MaskCache;
}

/** A service: runs commands under the operating system's confinement, where there is one. */
export class Confinement {
  #prepared: Prepared | undefined;
  #temporary: string | undefined;

  constructor(private readonly owner: Runtime) {}

  /** `summary` is one sentence: how commands are confined, or why they are not. */
  async status(): Promise<{ confined: boolean; summary: string }> {
    const mechanism = await this.#current().mechanism;
    return typeof mechanism === "string"
      ? { confined: false, summary: `Commands run unconfined: ${mechanism}.` }
      : { confined: true, summary: `Commands are confined with ${mechanism.name}.` };
  }

  /** The entries in the roots that must now be hidden or protected. */
  marks(): Promise<readonly Mark[]> {
    const { roots, settings } = this.#current();
    return roots.marks(settings.pathRules.roots);
  }

  /** Identifies each hidden file, so that a new file with the same name is noticed. */
  async secretFiles(): Promise<string[]> {
    return (await this.marks()).filter(({ kind }) => kind === "secret" || kind === "closed").map(
      ({ path }) => {
        const info = entryAt(path);
        return `${path} ${info?.ino} ${info?.birthtime?.getTime()}`;
      },
    );
  }

  /** `own` are files of ours that the command may write, such as a session's state. */
  async confine(
    launch: Launch,
    confining: Confining,
    { lifetime, own = [] }: { lifetime: Lifetime; own?: readonly string[] },
  ): Promise<Launch> {
    const { settings, dependencies, ...prepared } = this.#current();
    const mechanism = await prepared.mechanism;
    if (typeof mechanism === "string") throw new Error(`Confinement is no longer available: ${mechanism}.`);
    const { paths, roams, mode } = confining;
    // The target of a linked start-up file also runs later.
    const marks = (await this.marks()).flatMap((mark) =>
      mark.kind === "runs-later" || mark.kind === "repository" ? asReal(mark) : mark
    );
    if (roams || mode === "work") {
      const hidden = marks.filter(({ kind }) => kind === "secret" || kind === "closed").map(({ path }) =>
        path
      );
      paths.findLinkedCredentials();
      marks.push(...await this.owner.workers.run("masks.hardLinks", { hidden }));
    }
    // Dependency folders are large, and builds need the certificates in them, so only this case looks inside.
    if (roams && mode === "inspect") {
      const folders = marks.filter(({ kind }) => kind === "dependencies").map(({ path }) => path);
      if (folders.length > 0) marks.push(...await dependencies.marks(folders));
    }
    const env = this.#environment(launch.env);
    const writable = [...own, ...env.TMPDIR ? [env.TMPDIR] : []].map((path) => [path, "write"] as const);
    const places = [...placesFor({ ...confining, env }, settings, paths), ...writable];
    return mechanism.wrap({ ...launch, env }, viewFor(confining, { paths, marks, places }), lifetime);
  }

  /** A file for a command to be given, which lasts as long as this server. */
  temporaryFile(content: string): string {
    const path = join(this.#temporaryFolder(), sha256(content));
    writeOwnFile(path, content);
    return path;
  }

  close(): void {
    this.#forget();
    if (this.#temporary) Deno.removeSync(this.#temporary, { recursive: true });
  }

  #environment(env: Environment): Environment {
    const kept = Object.fromEntries(Object.entries(env).filter(([name]) => !DESKTOP.test(name)));
    if (this.owner.settings.host.os !== "darwin") {
      return { ...kept, HOME: this.owner.settings.pathRules.home, PERL_BADLANG: "0" };
    }
    const TMPDIR = join(this.#temporaryFolder(), "tmp");
    Deno.mkdirSync(TMPDIR, { recursive: true });
    return { ...kept, TMPDIR };
  }

  #temporaryFolder(): string {
    return this.#temporary ??= Deno.realPathSync(Deno.makeTempDirSync({ prefix: "personal-mcp-" }));
  }

  #current(): Prepared {
    const { settings, workers } = this.owner;
    if (this.#prepared?.settings === settings) return this.#prepared;
    this.#forget();
    return this.#prepared = {
      settings,
      mechanism: this.owner.service(ChildEnvironment).get().then((env) => findMechanism(settings, env)),
      roots: new MaskCache(workers, false),
      dependencies: new MaskCache(workers, true),
    };
  }

  #forget(): void {
    this.#prepared?.roots.close();
    this.#prepared?.dependencies.close();
  }
}

function asReal(mark: Mark): Mark[] {
  if (mark.isFolder) return [mark];
  const path = realIfVisible(mark.path);
  return path === mark.path ? [mark] : isPresent(path) ? [{ ...mark, path, kind: "runs-later" }] : [];
}
