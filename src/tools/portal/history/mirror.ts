/** A portal's records as files in git: `<kind>/<id>.json`, with secrets replaced by placeholders. */
import { join } from "node:path";
import * as z from "zod";
import { sha256 } from "../../../base/digest.ts";
import { asFailure, Failure } from "../../../base/failure.ts";
import { isJsonObject, type JsonObject, parseExactly } from "../../../base/json.ts";
import { withoutLogin } from "../../../base/wording.ts";
import { writePrivateFiles } from "../../../changes/private_files.ts";
import { writes } from "../../../gate/path_effects.ts";
import { findHelper } from "../../../processes/helper_program.ts";
import type { Portal } from "../connection/portal.ts";
import { isReallyWithin, readFolder, readSettingsFile } from "../connection/project.ts";
import { withCssList, writableFields } from "../records/fields.ts";
import { type Kind, MIRRORED_NAMES } from "../records/kinds.ts";
import { type Commit, MirrorRepository } from "./repository.ts";

/** Says which portal the repository is the history of. */
const MARKER = "zuar-portal.json";
const RECORD_FILE = /^([\da-f-]{36}|[\w-]{0,40}-[\da-f]{12})\.json$/;

export interface Entry {
  readonly kind: Kind;
  readonly id: string;
  /** Undefined for one that was deleted. */
  readonly record: JsonObject | undefined;
}

/** An id that is not a UUID gets a hash, since it may be an invalid file name or differ from another only in case. */
function fileOf(kind: Kind, id: string): string {
  const name = /^[\da-f-]{36}$/.test(id)
    ? id
    : `${id.replace(/[^\w-]/g, "_").slice(0, 40)}-${sha256(id).slice(0, 12)}`;
  return `${kind.name}/${name}.json`;
}

const originalOf = (text: string): string => `originals/${sha256(text)}.json`;

export class Mirror {
  static async ifGitIsInstalled(portal: Portal): Promise<Mirror | undefined> {
    const git = await findHelper("git", portal.call.server);
    if (git === undefined) return undefined;
    const mirror = new Mirror(
      portal,
      new MirrorRepository(readFolder(portal.setup.mirror.folder).path, git.program, git.env),
    );
    const refusal = await mirror.#refusal();
    if (refusal === undefined) return mirror;
    throw new Failure(
      "config",
      `${mirror.repository.folder} cannot hold this portal's history: ${refusal} Name another folder in vc.dir.`,
    );
  }

  static async open(portal: Portal): Promise<Mirror> {
    const mirror = await Mirror.ifGitIsInstalled(portal);
    if (mirror === undefined) {
      throw new Failure("config", "The portal's history needs git, which is not on the PATH.");
    }
    return mirror;
  }

  private constructor(private readonly portal: Portal, readonly repository: MirrorRepository) {}

  get description(): string {
    const { push } = this.portal.setup.mirror;
    return `History: ${this.repository.folder}${push ? `, pushed to ${withoutLogin(push.remote)}` : ""}`;
  }

  /** With `whole`, records that are not among `entries` are recorded as gone. Returns the commit, if any. */
  async save(entries: readonly Entry[], message: string, whole = false): Promise<string | undefined> {
    const { repository, portal } = this;
    if (!repository.exists) await repository.create();
    const files = new Map<string, string | undefined>(
      whole ? this.#recordFiles().map((path) => [path, undefined]) : [],
    );
    files.set(MARKER, `${JSON.stringify({ url: portal.origin })}\n`);
    for (const { kind, id, record } of entries) {
      files.set(fileOf(kind, id), record && this.#textOf(kind, record));
    }
    await writePrivateFiles(portal.call, repository.folder, files);
    return repository.commit([...files.keys()], message);
  }

  /** A failed push is only reported, since the commit is already stored locally. */
  async push(): Promise<void> {
    const { call, setup: { mirror: { push } } } = this.portal;
    if (push === undefined) return;
    try {
      await this.#localRemote(push.remote);
      await this.repository.push(push);
    } catch (error) {
      call.note(`History was committed but not pushed: ${withoutLogin(asFailure(error).message)}`);
    }
  }

  /** Throws unless the remote would take a push. Sends nothing to it. */
  async checkRemote(): Promise<void> {
    const { state, setup: { mirror: { push } } } = this.portal;
    if (push === undefined) return;
    try {
      const remote = await this.#localRemote(push.remote) ?? push.remote;
      await this.repository.tryPush({ ...push, remote }, join(state.folder, "empty"));
    } catch (error) {
      const reason = `${withoutLogin(push.remote)}: ${withoutLogin(asFailure(error).message)}`;
      throw new Failure("config", `Nothing was saved, because history cannot be pushed to ${reason}`);
    }
  }

  log(limit: number, kind?: Kind, id?: string): Promise<Commit[]> {
    return this.repository.log(
      kind ? [id === undefined ? kind.name : fileOf(kind, id)] : MIRRORED_NAMES,
      limit,
    );
  }

  /** A record's fields at a commit, or undefined if it did not exist then. */
  async fieldsAt(ref: string, kind: Kind, id: string): Promise<JsonObject | undefined> {
    const commit = await this.repository.resolve(ref);
    if (commit === undefined) {
      throw new Failure("input", `History has no commit ${JSON.stringify(ref)}. vc_log lists them.`);
    }
    const text = await this.repository.fileAt(commit, fileOf(kind, id));
    if (text === undefined) return undefined;
    try {
      const fields = parseExactly(this.portal.state.read(originalOf(text)) ?? text);
      if (isJsonObject(fields)) return withCssList(kind, writableFields(kind, fields));
    } catch (error) {
      if (!(error instanceof SyntaxError)) throw error;
    }
    throw new Failure("input", `${fileOf(kind, id)} at ${ref} is not a JSON object. Choose another commit.`);
  }

  /** The folder that a project's remote stands for, if it is one. A push would run that folder's hooks. */
  async #localRemote(remote: string): Promise<string | undefined> {
    const { call, setup: { project } } = this.portal;
    const local = project && await this.repository.localFolderOf(remote, call.server.settings.host.home);
    if (!local || !isReallyWithin(local, project.folder)) return local;
    throw new Failure(
      "refused",
      "the remote is not set, or lies inside the project, whose hooks are not run.",
    );
  }

  /** What is committed may be pushed, so a record with secrets is also kept whole in our own state. */
  #textOf(kind: Kind, record: JsonObject): string {
    const fields = Object.entries({ id: record.id, ...writableFields(kind, record) }).sort(([a], [b]) =>
      a < b ? -1 : 1
    );
    const whole = Object.fromEntries(fields);
    const [original, text] = [whole, this.portal.secrets.hide(whole)].map((value) =>
      `${JSON.stringify(value, null, 2)}\n`
    ) as [string, string];
    if (text !== original) this.portal.state.write(originalOf(text), original);
    return text;
  }

  #recordFiles(): string[] {
    return MIRRORED_NAMES.flatMap((name) =>
      readFolder(join(this.repository.folder, name)).names.filter((file) => RECORD_FILE.test(file)).map((
        file,
      ) => `${name}/${file}`)
    );
  }

  async #refusal(): Promise<string | undefined> {
    const { repository, portal: { origin, setup, call, call: { paths } } } = this;
    const { folder } = repository;
    const marker = readSettingsFile(join(folder, MARKER), z.object({ url: z.string() }));
    if (marker && marker.url !== origin) return `it is the history of ${marker.url}.`;
    if (!setup.mirror.namedByProject) return undefined;
    const unused = marker !== undefined || readFolder(folder).names.every((name) => name === ".git");
    const free = unused && paths.rootOf(folder) === undefined && paths.denial(folder, true) === undefined;
    const checked = free ? folder : await call.check(writes(folder).orFailure());
    if (checked instanceof Failure) return checked.message;
    if (!repository.exists) return undefined;
    const setting = await repository.riskySetting();
    return setting &&
      `its git config sets ${setting}, which is allowed only in a folder that PORTAL_VC_DIR names.`;
  }
}
