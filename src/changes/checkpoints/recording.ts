/** Follows one command, from its checkpoint to its end. */
import type { Call } from "../../gate/call.ts";
import type { ChangeHeader, History } from "../history.ts";
import { type ChangedEntry, type CommandChanges, titleOf } from "./account.ts";
import type { Recorded } from "./jobs/actions.ts";
import type { OpenTree, Scanner } from "./scanner.ts";

const MAX_TITLE_LENGTH = 300;

export interface Project extends OpenTree {
  readonly scanner: Scanner;
  /** The commands that are running in it, oldest first. */
  readonly recordings: Set<Recording>;
  copiedBytes: number;
}

interface Owner {
  /** Records what has changed so far. */
  compare(recording: Recording): Promise<void>;
  end(recording: Recording): Promise<void>;
}

export class Recording {
  readonly tokenPrefix = crypto.randomUUID().slice(-12);
  readonly projects = new Set<Project>();
  /** Its projects that have no checkpoint. */
  uncovered: readonly string[] = [];
  readonly origin: Omit<ChangeHeader, "id"> & { readonly changeId: string | undefined };
  /** A call is waiting for it. All that it changes meanwhile is one change. */
  attended = true;
  overlapped = false;
  failure: string | undefined;
  /** Takes back what the command may not leave, before its folders are compared. It never throws. */
  guard: { check(): Promise<void>; end(): Promise<void>; account(): string } | undefined;
  #changeId: string | undefined;
  #changeIds = new Set<string>();
  #entries: ChangedEntry[] = [];
  #leftOut: string[] = [];

  constructor(
    command: string,
    { caller: { principal, delegation }, tool, server }: Call,
    private readonly owner: Owner,
  ) {
    const text = server.recordRedactor.redact(command);
    const title = delegation
      ? `Delegated task in ${delegation.folder}`
      : text.length > MAX_TITLE_LENGTH
      ? `${text.slice(0, MAX_TITLE_LENGTH).toWellFormed()}…`
      : text;
    this.origin = { principal, tool, title, changeId: delegation?.changeId };
  }

  /** What it has changed since this was last asked. From here on it runs in the background. It never throws. */
  async report(): Promise<CommandChanges> {
    await this.guard?.check();
    await this.owner.compare(this);
    this.detach();
    const { overlapped, failure } = this;
    const changes = { changeIds: [...this.#changeIds], entries: this.#entries, leftOut: this.#leftOut };
    [this.#changeIds, this.#entries, this.#leftOut] = [new Set(), [], []];
    [this.overlapped, this.failure] = [false, undefined];
    return { ...changes, overlapped, failure };
  }

  /** Call it when the command has ended. `report` then gives the rest. It never throws. */
  async end(): Promise<void> {
    await this.guard?.end();
    await this.owner.end(this);
  }

  detach(): void {
    [this.attended, this.#changeId] = [false, undefined];
  }

  /** Before it is given input. What that brings about becomes a change of its own. */
  async attend(): Promise<void> {
    await this.owner.compare(this);
    [this.attended, this.#changeId] = [true, undefined];
  }

  header({ leftOut }: Recorded, folder: string, history: History): ChangeHeader {
    const { principal, tool, title, changeId } = this.origin;
    const id = changeId ?? this.#changeId ?? history.unusedId();
    if (this.attended) this.#changeId = id;
    this.#changeIds.add(id);
    const lead = this.attended ? "" : "While this ran in the background: ";
    return { id, principal, tool, title: changeId ? title : titleOf(lead + title, leftOut, folder) };
  }

  add({ entries, leftOut }: Recorded): void {
    this.#entries = this.#entries.concat(entries);
    this.#leftOut = [...new Set([...this.#leftOut, ...leftOut])];
  }
}
