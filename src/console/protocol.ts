/** What the page and its server say to each other. Types and plain values only: both sides import it. */
import type { ApprovalRequest, Decision, Operation, Preview } from "../approval/request.ts";
import type { SetupState } from "../gate/setup_state.ts";

/** The header that carries the page's key. */
export const KEY_HEADER = "x-console-key";

/** Where in the page a link leads. */
export type Route =
  | { readonly view: "approvals"; readonly ticket?: string }
  | { readonly view: "history" | "activity" }
  | { readonly view: "settings"; readonly form?: string; readonly parameter?: string };

export interface Entry {
  readonly key: string;
  readonly route: Route;
}

export interface TicketSummary {
  readonly id: string;
  readonly title: string;
  readonly tool: string;
  readonly operation: Operation;
  /** The start of a command or prompt, to tell two of them apart. */
  readonly excerpt?: string;
  /** The caller, as shown to the person. */
  readonly asker: string;
  readonly expiresAt: number;
}

export interface GrantView {
  readonly id: number;
  readonly operation: Operation;
  readonly folder: string;
  readonly subject: string;
  readonly holder: string;
  readonly expiresAt: number;
}

/** What the page polls for. It stays small. */
export interface Live {
  readonly version: string;
  readonly servers: number;
  readonly tickets: readonly TicketSummary[];
  readonly grants: readonly GrantView[];
  readonly secrets: readonly { readonly id: string; readonly label: string }[];
  /** The newest audit row. When it changes, history and activity may have changed. */
  readonly lastCall: number;
}

export interface ChangeSummary {
  readonly id: string;
  readonly at: number;
  readonly title: string;
  readonly tool: string;
  readonly state: "applied" | "undone" | "partly undone" | "permanent";
}

/** An undo takes two steps: its preview, and then the person's answer with the token of that preview. */
export type UndoStep = { readonly token: string; readonly preview: Preview } | { readonly undone: boolean };

export interface CallFilter {
  readonly tool?: string;
  readonly outcome?: string;
  readonly text?: string;
}

export interface CallRow {
  readonly id: number;
  readonly at: number;
  readonly principal: string;
  readonly tool: string;
  readonly args: string;
  readonly outcome: string;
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

export interface Finding {
  readonly key: string;
  readonly severity: "error" | "warning";
  readonly message: string;
}

export interface FormSummary {
  readonly id: string;
  readonly title: string;
  readonly description: string;
}

export interface SettingsView {
  readonly configFile: string;
  readonly settings: readonly SettingView[];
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
  decide(input: { id: string; decision: Decision }): null;
  revoke(input: { id: number }): null;
  reveal(input: { id: string }): string;
  changes(input: { limit: number }): readonly ChangeSummary[];
  change(input: { id: string }): Omit<Preview, "title">;
  undo(input: { id: string; answer?: { token: string; decision: "once" | "deny" } }): UndoStep;
  calls(input: CallFilter & { limit: number; before?: number }): readonly CallRow[];
  overview(input: Nothing): { chain: { intact: boolean; message: string }; tools: readonly ToolUse[] };
  settings(input: Nothing): SettingsView;
  checkSettings(input: { changes: readonly SettingChange[] }): readonly Finding[];
  saveSettings(input: { changes: readonly SettingChange[] }): SettingsView;
  form(input: FormAddress): SetupState;
  submitForm(input: FormAddress & { values: Readonly<Record<string, string>> }): string;
}

export type Input<Name extends keyof Api> = Parameters<Api[Name]>[0];
export type Output<Name extends keyof Api> = ReturnType<Api[Name]>;
