import type { Settings } from "../config/settings.ts";
import { DISK } from "../platform/disk.ts";
import { PathPolicy } from "../policy/paths.ts";
import { Redactor } from "../policy/redactor.ts";
import { Audit } from "../store/audit.ts";
import { Log } from "../store/log.ts";
import { registerServer, type Registration, type Transport } from "../store/servers.ts";
import { Store } from "../store/store.ts";
import { WorkerPool } from "../workers/pool.ts";
import type { Server } from "./server.ts";
import type { Tool } from "./tool.ts";

/** State that lives as long as the server: sessions, connections, caches. See `Runtime.service`. */
export type Service<T extends object> = new (runtime: Runtime) => T;

/** Everything that one running server owns. There is no other shared state. */
export class Runtime implements Server {
  readonly store: Store;
  readonly serverId: string;
  readonly startedAt = Date.now();
  readonly #registration: Registration;
  readonly #linkedCredentials = new Set<string>();
  readonly #services = new Map<Service<object>, { close?(): void | Promise<void> }>();
  // These depend on the settings, and are made anew when those change.
  paths!: PathPolicy;
  redactor!: Redactor;
  recordRedactor!: Redactor;
  workers!: WorkerPool;
  audit!: Audit;
  log!: Log;

  /** `tools` are those that the settings switch on, by name. */
  constructor(
    public settings: Settings,
    public tools: ReadonlyMap<string, Tool>,
    readonly transport: Transport,
  ) {
    this.store = new Store(settings.locations);
    this.#registration = registerServer(this.store, transport, settings);
    this.serverId = this.#registration.id;
    this.reconfigure(settings, tools);
    this.store.onWarning = (message) => {
      console.error(`personal-mcp: ${message}`);
      this.log.write("WARNING", message);
    };
    this.store.warnings.forEach(this.store.onWarning);
  }

  service<T extends object>(service: Service<T>): T {
    if (!this.#services.has(service)) this.#services.set(service, new service(this));
    return this.#services.get(service) as T;
  }

  /** Applies a changed config to every later call. */
  reconfigure(settings: Settings, tools: ReadonlyMap<string, Tool>): void {
    const newKey = () => this.recordRedactor?.key ?? crypto.randomUUID();
    const key = this.store.ifAvailable(() => this.store.fact("redaction_key", newKey), newKey);
    this.paths = new PathPolicy(settings.pathRules, DISK, this.#linkedCredentials);
    this.recordRedactor = new Redactor(key);
    this.redactor = new Redactor(settings.config.security.secret_scanning_enabled ? key : undefined);
    this.workers?.close();
    this.workers = new WorkerPool(settings, this.redactor.key, this.#linkedCredentials);
    this.audit?.flush();
    this.audit = new Audit(this.store, settings.config.audit_max_entries);
    this.log = new Log(settings, this.recordRedactor);
    this.settings = settings;
    this.tools = tools;
  }

  async close(): Promise<void> {
    await Promise.allSettled([...this.#services.values()].map(async (service) => await service.close?.()));
    this.workers.close();
    this.audit.flush();
    this.#registration.end();
    this.store.close();
  }
}

/** For the features behind the tools. The architecture test keeps this file out of a tool's imports. */
export function runtimeOf({ server }: { readonly server: Server }): Runtime {
  return server as Runtime;
}
