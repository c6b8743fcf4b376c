import { basename, dirname, join } from "node:path";
import { sha256 } from "../../base/digest.ts";
import { asFailure } from "../../base/failure.ts";
import { writeOwnFile } from "../../base/own_files.ts";
import { entryAt } from "../../base/presence.ts";
import type { Settings } from "../../config/settings.ts";
import type { Runtime } from "../../gate/runtime.ts";
import { isWithin } from "../../platform/paths.ts";
import { isClosed } from "../../policy/closed.ts";
import { PathPolicy } from "../../policy/paths.ts";
import type { Launch } from "../../processes/child.ts";
import { ChildEnvironment } from "../../processes/environment.ts";
import { cachesIn } from "./caches.ts";
import { MaskCache } from "./mask_cache.ts";
import { isHiding, type Mark } from "./mask_jobs.ts";
import { findMechanism, type Lifetime, type Mechanism } from "./mechanism.ts";
import { MovedSecrets } from "./moved_secrets.ts";
import { marksAmongOddNames } from "./odd_names.ts";
import { type Place, Places, SYSTEM, type Wanted } from "./places.ts";
import { hasManyMasks, MANY_MASKS } from "./many_masks.ts";
import { madeFolder, Scratch } from "./scratch.ts";
import { whyNot } from "./trial.ts";
import { type Needs, viewFor } from "./view.ts";

export interface Confining extends Needs, Omit<Wanted, "env"> {
  readonly paths: PathPolicy;
}

/** What follows from the command's text, and from how it is started. */
export interface Particulars {
  readonly lifetime: Lifetime;
  /** More that it is given, such as the file with a session's state. */
  readonly places?: readonly Place[];
  /** Paths that stay read-only inside what it may write. */
  readonly frozen?: readonly string[];
  /** It shows nothing but names, so it is not worth hiding a great many files from it. */
  readonly opensNothing?: boolean;
  /** It does nothing but delete these, which it could not do whole with masks in them. */
  readonly deletes?: readonly string[];
}

/** These name sockets and files that a confined command cannot reach. */
const DESKTOP =
  /^(DISPLAY|WAYLAND_DISPLAY|XAUTHORITY|DBUS_\w+|XDG_RUNTIME_DIR|SSH_A\w+|TMUX\w*|TMPDIR|TE?MP)$/;
const OTHER_TEMPORARY = [["/var/tmp", "var-tmp"], ["/dev/shm", "shm"]] as const;
const SWEEP_EVERY_MS = 6 * 3_600_000;

/** State that is cached for one version of the settings. */
interface Prepared {
  readonly settings: Settings;
  readonly mechanism: Promise<Mechanism | string>;
  forManyMasks?: Promise<Mechanism>;
  firstMarks?: Promise<void>;
  readonly places: Places;
  readonly roots: MaskCache;
  readonly dependencies: MaskCache;
  readonly moved: MovedSecrets;
  /** It does not look at the disk. */
  readonly byName: PathPolicy;
  readonly deniedByName: WeakMap<Mark, boolean>;
}

/** A service: runs commands under the operating system's confinement, where there is one. */
export class Confinement {
  #prepared: Prepared | undefined;
  #temporary: string | undefined;
  #sweptAt = 0;

  constructor(private readonly owner: Runtime) {}

  get scratch(): Scratch {
    return new Scratch(this.owner.settings.locations.scratch);
  }

  /** `summary` is one sentence: how commands are confined, or why they are not. */
  async status(): Promise<{ confined: boolean; summary: string }> {
    const mechanism = await this.#current().mechanism;
    return typeof mechanism === "string"
      ? { confined: false, summary: `Commands run unconfined: ${mechanism}.` }
      : { confined: true, summary: `Commands are confined with ${mechanism.name}.` };
  }

  /** The entries in the roots that must now be hidden or watched. */
  async marks(): Promise<readonly Mark[]> {
    const { roots, moved, settings } = this.#current();
    return moved.addedTo(await roots.marks(settings.pathRules.roots));
  }

  /** Begins the first search for marks, which lists every folder. */
  prepare(): void {
    this.#current().firstMarks ??= this.marks().then(() => {}, () => {});
  }

  /** Identifies each hidden file, so that a new file with the same name is noticed. */
  async secretFiles(): Promise<string[]> {
    return (await this.marks()).filter(({ kind }) => isHiding(kind)).map(({ path }) => {
      const info = entryAt(path);
      return `${path} ${info?.ino} ${info?.birthtime?.getTime()}`;
    });
  }

  async confine(launch: Launch, confining: Confining, particulars: Particulars): Promise<Launch> {
    const prepared = this.#current();
    const mechanism = await prepared.mechanism;
    if (typeof mechanism === "string") throw new Error(`Confinement is no longer available: ${mechanism}.`);
    const { paths } = confining;
    const marks = await this.#marksFor(confining, particulars);
    const own = this.#ownPlaces(launch, confining);
    const places = [
      ...own.places,
      ...prepared.places.for({ ...confining, env: launch.env }, paths),
      ...particulars.places ?? [],
    ];
    // Mount points that are made on the way to a folder under /tmp must not take writes, nor stay there.
    const tops = new Set(
      places.flatMap(([path]) => /^(\/tmp|\/var\/tmp|\/dev\/shm)\/[^/]+(?=\/)/.exec(path)?.[0] ?? [])
        .filter((path) => own.sources.has(dirname(path))),
    );
    const view = viewFor(confining, {
      paths,
      marks,
      places: [...[...tops].map((path): Place => [path, "empty"]), ...places],
      sources: own.sources,
      frozen: particulars.frozen ?? [],
      isDeniedByName: (mark) =>
        prepared.deniedByName.getOrInsertComputed(
          mark,
          ({ path, isFolder }) => isClosed(prepared.byName, `/${basename(path)}`, isFolder),
        ),
    });
    const chosen = hasManyMasks(view)
      ? await (prepared.forManyMasks ??= this.#forManyMasks(mechanism))
      : mechanism;
    return chosen.wrap(own.launch, view, particulars.lifetime);
  }

  /** A file for a command to be given, which lasts as long as this server. */
  temporaryFile(content: string, { name = "file", mode = 0o600 } = {}): string {
    const path = join(this.#temporaryFolder(), sha256(content), name);
    writeOwnFile(path, content, mode);
    return path;
  }

  close(): void {
    this.#forget();
    if (this.#temporary && entryAt(this.#temporary)) Deno.removeSync(this.#temporary, { recursive: true });
  }

  async #marksFor(
    { paths, roams, mode }: Confining,
    { opensNothing, deletes = [] }: Particulars,
  ): Promise<Mark[]> {
    const marks = [...await this.marks()];
    const pathsOf = (wanted: (kind: Mark["kind"]) => boolean) =>
      marks.filter(({ kind }) => wanted(kind)).map(({ path }) => path);
    const hidden = pathsOf(isHiding);
    if (roams || mode === "work") {
      paths.findLinkedCredentials();
      marks.push(...await this.owner.workers.run("masks.hardLinks", { hidden }));
    }
    // Dependency folders are large, and builds need the keys for tests in them, so only this case looks inside.
    if (roams && mode === "inspect") {
      const folders = pathsOf((kind) => kind === "dependencies");
      if (folders.length > 0) marks.push(...await this.#current().dependencies.marks(folders));
    }
    for (const folder of pathsOf((kind) => kind === "odd-names")) {
      marks.push(...await marksAmongOddNames(folder, paths));
    }
    const skipsFiles = opensNothing && hidden.length > MANY_MASKS;
    return marks.filter(({ kind, path, isFolder }) =>
      !(skipsFiles && kind === "secret" && !isFolder) &&
      !deletes.some((top) => isWithin(path, top, paths.rules.os))
    );
  }

  /** Its /tmp and its caches, and the launch that leads it to them. */
  #ownPlaces(launch: Launch, { paths, mode, plain, projects, programs }: Confining) {
    const { scratch } = this;
    const { os, home, roots } = paths.rules;
    if (Date.now() - this.#sweptAt > SWEEP_EVERY_MS) {
      this.#sweptAt = Date.now();
      void scratch.removeOld();
    }
    const isAllowed = (path: string) => roots.some((root) => isWithin(path, root, os));
    const sources = new Map(os === "linux" && !isAllowed("/tmp") ? [["/tmp", scratch.tmp]] : []);
    const TMPDIR = sources.has("/tmp") ? "/tmp" : scratch.tmp;
    const places: Place[] = [[TMPDIR, "write"]];
    madeFolder(scratch.tmp);
    // The file tools name it by its real path.
    if (!plain || TMPDIR === scratch.tmp || isWithin(launch.cwd ?? "/", scratch.tmp, os)) {
      places.push([scratch.top, "empty"], [scratch.tmp, "write"]);
    }
    const kept = Object.fromEntries(Object.entries(launch.env).filter(([name]) => !DESKTOP.test(name)));
    const env = { ...kept, TMPDIR, HOME: home, PERL_BADLANG: "0" };
    if (mode === "inspect") return { places, sources, launch: { ...launch, env } };

    for (const [path, name] of os === "linux" ? OTHER_TEMPORARY : []) {
      if (isAllowed(path)) continue;
      places.push([path, "write"]);
      sources.set(path, madeFolder(join(scratch.top, name)));
    }
    const project = projects[0] ?? launch.cwd ?? home;
    const caches = cachesIn(scratch.cachesOf(project), {
      home,
      project,
      env,
      mounts: os === "linux" && !isAllowed(home) && home !== "/" &&
        !roots.some((root) => root.startsWith(`${home}/.`)),
      programs: programs.join("\n"),
    });
    for (const [folders, access] of [[caches.folders, "write"], [caches.lent, "read"]] as const) {
      for (const [path, source] of folders) {
        places.push([path, access]);
        if (source !== path) sources.set(path, source);
      }
    }
    const [program = launch.program, ...args] = [...caches.prelude, launch.program, ...launch.args];
    return { places, sources, launch: { ...launch, program, args, env: { ...env, ...caches.env } } };
  }

  async #whyNot(mechanism: Mechanism, manyMasks = false): Promise<string | undefined> {
    try {
      const system = SYSTEM[this.owner.settings.host.os];
      return await whyNot(mechanism, { system, folder: this.scratch.privateFolder(), manyMasks });
    } catch (error) {
      return asFailure(error).message;
    }
  }

  async #forManyMasks(mechanism: Mechanism): Promise<Mechanism> {
    const quicker = mechanism.forManyMasks?.(this.#temporaryFolder());
    return quicker && await this.#whyNot(quicker, true) === undefined ? quicker : mechanism;
  }

  #temporaryFolder(): string {
    return this.#temporary ??= this.scratch.privateFolder();
  }

  #current(): Prepared {
    const { settings, workers } = this.owner;
    if (this.#prepared?.settings === settings) return this.#prepared;
    this.#forget();
    return this.#prepared = {
      settings,
      mechanism: this.owner.service(ChildEnvironment).get().then((env) =>
        findMechanism(settings, env, (mechanism) => this.#whyNot(mechanism))
      ),
      places: new Places(settings),
      roots: new MaskCache(workers, false),
      dependencies: new MaskCache(workers, true),
      moved: new MovedSecrets(join(settings.locations.data, "moved-secrets.json"), workers),
      byName: new PathPolicy(settings.pathRules),
      deniedByName: new WeakMap(),
    };
  }

  #forget(): void {
    this.#prepared?.roots.close();
    this.#prepared?.dependencies.close();
  }
}
