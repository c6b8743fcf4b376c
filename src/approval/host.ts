import type { Settings } from "../config/settings.ts";
import type { Redactor } from "../policy/redactor.ts";
import type { Transport } from "../store/servers.ts";
import type { Store } from "../store/store.ts";

/** What approval needs of the running server. */
export interface ApprovalHost {
  readonly settings: Settings;
  readonly store: Store;
  readonly redactor: Redactor;
  readonly serverId: string;
  readonly transport: Transport;
  service<T extends object>(kind: new (host: ApprovalHost) => T): T;
}
