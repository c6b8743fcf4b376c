/** What the page and its server say to each other. Types and plain values only: both sides import it. */
import type { ApprovalRequest, Decision, Operation, Preview } from "../approval/request.ts";
import type { SetupState } from "../gate/setup_state.ts";

/** The header that carries the page's key. */
export const KEY_HEADER = "x-console-key";

/** Where in the page a link leads. */
export type Route =
  | { readonly view: "approvals"; readonly ticket?: string }
  | { readonly view: "history"; readonly project?: string; readonly file?: string }
  | ActivityRoute
  | { readonly view: "settings"; readonly form?: string; readonly parameter?: string };

/** `from` and `to` are days, as a date field gives them. */
export type ActivityRoute =
  & { readonly view: "activity" }
  & { readonly [Filter in "tool" | "outcome" | "text" | "from" | "to"]?: string };

export interface Entry {
  readonly key: string;
  readonly route: Route;
}

/** A title, and the files that it is about. */
export interface Subject {
  readonly title: string;
  /** The first few. */
  readonly paths: readonly string[];
  readonly pathCount: number;
}

export interface TicketSummary extends Subject {
  readonly id: string;
  readonly tool: string;
  readonly operation: Operation;
  /** The start of a command or prompt, to tell two of them apart. */
  readonly excerpt?: string;
  /** The caller, as shown to the person. */
  readonly asker: string;
  readonly expiresAt: number;
  /** A grant given since then lets the call go ahead without an answer. */
  readonly covered: boolean;
}

/** All that one answer granted. */
export interface GrantView {
  readonly id: string;
  readonly operation: Operation;
  readonly folders: readonly string[];
  readonly subject: string;
  readonly holder: string;
  readonly givenAt: number;
  readonly expiresAt: number;
}

/** What the page polls for. It stays small. */
export interface Live {
  readonly version: string;
  readonly servers: number;
  /** Changes whenever the config or the set of running servers does. */
  readonly setup: string;
  readonly tickets: readonly TicketSummary[];
  readonly grants: readonly GrantView[];
  readonly secrets: readonly { readonly id: string; readonly label: string }[];
  /** The newest audit row. When it changes, history and activity may have changed. */
  readonly lastCall: number;
}

export interface ChangeRow extends Subject {
  readonly id: string;
  readonly at: number;
  readonly tool: string;
  readonly state: "applied" | "undone" | "partly undone" | "permanent";
  readonly undoneFiles: number;
  readonly project: string;
}

export interface ChangeQuery {
  /** At least this many, if there are that many. */
  readonly limit: number;
  /** And all from this time on, so that new changes push no row off the page. */
  readonly since?: number;
  readonly project?: string;
  /** Part of a path. */
  readonly file?: string;
}

/** What one change did, or several together. */
export interface ChangeDetail extends Omit<Preview, "title"> {
  /** Each can be undone by itself. */
  readonly files: readonly { readonly path: string; readonly undone: boolean }[];
}

/** One change, or all from a change or a time on. `paths` narrows either to some files or folders. */
export interface UndoTarget {
  readonly id?: string;
  readonly since?: string | number;
  readonly paths?: readonly string[];
}

/** An undo takes two steps: its preview, and then the person's answer with the token of that preview. */
export type UndoStep = { readonly token: string; readonly preview: Preview } | { readonly undone: boolean };

export interface CallFilter {
  readonly tool?: string;
  readonly outcome?: string;
  readonly text?: string;
  readonly since?: number;
  readonly until?: number;
}

export interface CallRow {
  readonly id: number;
  readonly at: number;
  readonly principal: string;
  readonly tool: string;
  readonly args: string;
  readonly outcome: string;
  /** For a call that asked: what came of its request. */
  readonly ending: string | null;
  readonly detail: string | null;
  readonly approval: string | null;
  readonly duration_ms: number;
}

export interface ToolUse {
  readonly tool: string;
  readonly calls: number;
  readonly errors: number;
  readonly p50_ms: number;
  readonly p95_ms: number;
}

/** One key of the config: a list, or a switch. */
export interface SettingView {
  readonly key: string;
  readonly section: "folders" | "commands" | "groups";
  readonly label: string;
  readonly help: string;
  readonly value: readonly string[] | boolean;
}

/** A list is changed by entry, so that what was added to it elsewhere in the meantime stays. */
export type SettingChange =
  | { readonly key: string; readonly on: boolean }
  | { readonly key: string; readonly add: readonly string[]; readonly remove: readonly string[] };

/** What one entry of a list does now. */
export interface Finding {
  readonly key: string;
  readonly entry: string;
  readonly severity: "error" | "warning" | "note";
  readonly message: string;
}

export interface AccessChange {
  readonly gain: boolean;
  /** The entry of a list that brings it about. */
  readonly entry?: string;
  readonly text: string;
}

export interface Review {
  readonly findings: readonly Finding[];
  readonly access: readonly AccessChange[];
}

export interface ServerView {
  readonly name: string;
  readonly commandLine: string;
  /** The config that it follows, if that is not the one which the page edits. */
  readonly otherConfig?: string;
  /** Those that the page's config does not give it. */
  readonly folders: readonly string[];
  readonly groups: readonly string[];
}

export interface FormSummary {
  readonly id: string;
  readonly title: string;
  readonly description: string;
}

export interface SettingsView {
  readonly configFile: string;
  readonly settings: readonly SettingView[];
  /** Some server, running or not, has a folder to work in. */
  readonly hasFolders: boolean;
  readonly servers: readonly ServerView[];
  readonly forms: readonly FormSummary[];
}

interface FormAddress {
  readonly id: string;
  readonly parameter?: string;
}

type Nothing = Record<never, never>;

/** Each is `POST /api/NAME`, with JSON both ways. A failure is `{problem}` with an error status. */
export interface Api {
  live(input: Nothing): Live;
  ticket(input: { id: string }): ApprovalRequest;
  /** Why a request is no longer open. */
  ending(input: { id: string }): string;
  decide(input: { id: string; decision: Decision }): null;
  revoke(input: { id: string }): null;
  reveal(input: { id: string }): string;
  changes(input: ChangeQuery): { rows: readonly ChangeRow[]; more: boolean };
  projects(input: Nothing): readonly string[];
  change(input: { id: string }): ChangeDetail;
  review(input: UndoTarget): ChangeDetail & { changes: number };
  undo(input: UndoTarget & { answer?: { token: string; decision: "once" | "deny" } }): UndoStep;
  calls(input: CallFilter & { limit: number; before?: number }): readonly CallRow[];
  overview(input: Nothing): { chain: { intact: boolean; message: string }; tools: readonly ToolUse[] };
  settings(input: Nothing): SettingsView;
  checkSettings(input: { section: SettingView["section"]; changes: readonly SettingChange[] }): Review;
  saveSettings(input: { changes: readonly SettingChange[] }): readonly AccessChange[];
  form(input: FormAddress): SetupState;
  submitForm(input: FormAddress & { values: Readonly<Record<string, string>> }): string;
}

export type Input<Name extends keyof Api> = Parameters<Api[Name]>[0];
export type Output<Name extends keyof Api> = ReturnType<Api[Name]>;
