/** Merges the project file, the PORTAL_* variables and our config into the effective setup. */
import { join, resolve } from "node:path";
import { Failure } from "../../../base/failure.ts";
import type { Settings } from "../../../config/settings.ts";
import type { Host } from "../../../platform/host.ts";
import { expandHome } from "../../../platform/paths.ts";
import { isLoopback } from "../../../policy/loopback.ts";
import type { Project } from "./project.ts";

export type Domain = "content" | "data" | "admin";

export interface Credentials {
  readonly origin: string;
  readonly apiKey: string;
  readonly userId: string;
}

export interface PushTarget {
  /** A URL, or the name of one of the repository's remotes. */
  readonly remote: string;
  readonly token?: string;
  readonly username: string;
}

export interface MirrorSetup {
  readonly folder: string;
  /** A project file may have come with a download, so the folder that it names gets extra checks. */
  readonly namedByProject: boolean;
  readonly push: PushTarget | undefined;
}

export interface Setup {
  readonly credentials: Credentials;
  readonly credentialsFrom: "project" | "environment";
  readonly project: Project | undefined;
  /** Why each domain may not be written, where it may not. */
  readonly closed: Readonly<Record<Domain, string | undefined>>;
  readonly mirror: MirrorSetup;
  /** A folder in our own state for what we keep about this portal. */
  readonly stateFolder: string;
}

/** A blank counts as unset: installers pass one for each field that was left empty. */
export function variable(host: Host, name: string): string | undefined {
  return host.env(name)?.trim() || undefined;
}

function switchedOn(host: Host, name: string): boolean {
  const value = variable(host, name) ?? "0";
  if (/^(1|true|yes|on)$/i.test(value)) return true;
  if (/^(0|false|no|off)$/i.test(value)) return false;
  throw new Failure("config", `${name} must be 1 or 0.`);
}

export function portalOrigin(url: string): string {
  const parsed = URL.parse(url);
  const local = parsed && isLoopback(parsed);
  if (
    parsed && !parsed.username && (parsed.protocol === "https:" || (parsed.protocol === "http:" && local))
  ) {
    return parsed.origin;
  }
  throw new Failure(
    "config",
    "The portal's URL must look like https://name.zuarbase.net. Plain http is only for this machine.",
  );
}

/** All three values or none, so that one portal's key is never sent to another portal. */
export function credentialsOf(
  layer: string,
  { url, apiKey, userId }: { url?: string; apiKey?: string; userId?: string },
): Credentials | undefined {
  if (!url && !apiKey && !userId) return undefined;
  if (!url || !apiKey || !userId) {
    const missing = Object.entries({ "URL": url, "API key": apiKey, "user ID": userId })
      .filter(([, value]) => !value).map(([name]) => name);
    throw new Failure(
      "config",
      `${layer} lacks the portal's ${
        missing.join(" and ")
      }. The URL, API key and user ID must come from one place.`,
    );
  }
  if (!/^[!-~]+$/.test(apiKey)) {
    throw new Failure("config", `${layer} has an API key with spaces or non-ASCII.`);
  }
  return { origin: portalOrigin(url), apiKey, userId };
}

/** Why `project` may not write to `origin`, if it may not. */
export function bindingRefusal(project: Project | undefined, origin: string): string | undefined {
  const url = project?.file.binding?.url ?? project?.file.portal?.url;
  if (project === undefined || url === undefined || portalOrigin(url) === origin) return undefined;
  return `${project.folder} is bound to ${portalOrigin(url)}, not to ${origin}. ` +
    "The person can bind it anew in the form that configure_project opens.";
}

export function resolveSetup(settings: Settings, project: Project | undefined): Setup {
  const { host, config: { portal: config } } = settings;
  const own = project && credentialsOf(project.path, project.file.portal ?? {});
  const credentials = own ?? credentialsOf("The environment", {
    url: variable(host, "PORTAL_URL"),
    apiKey: variable(host, "PORTAL_API_KEY"),
    userId: variable(host, "PORTAL_USER_ID"),
  });
  if (credentials === undefined) {
    throw new Failure(
      "config",
      "No portal is set up. Call configure_project, or set PORTAL_URL, PORTAL_API_KEY and PORTAL_USER_ID.",
    );
  }

  const safety = project?.file.safety ?? {};
  const readOnly = settings.readOnly || config.read_only || safety.readOnly ||
    switchedOn(host, "PORTAL_READONLY");
  const all = readOnly
    ? "Writes to the portal are off (PORTAL_READONLY, portal.read_only or the project's set-up)."
    : bindingRefusal(project, credentials.origin);
  const gate = (domain: "data" | "admin", inProject: boolean | undefined): string | undefined => {
    const name = `PORTAL_ALLOW_${domain.toUpperCase()}_WRITES`;
    // A project file can always switch these writes off. It can switch them on only if it also holds the login.
    const open = (own || inProject === false ? inProject : undefined) ??
      (config[`allow_${domain}_writes`] || switchedOn(host, name));
    if (open) return all;
    const where = inProject === false
      ? "in the project's set-up form"
      : `with portal.allow_${domain}_writes or ${name}=1`;
    return all ?? `Writes in the ${domain} domain are off. Only the person can allow them, ${where}.`;
  };
  const stateFolder = join(
    settings.locations.data,
    "portal",
    new URL(credentials.origin).host.replace(/[^\w.-]/g, "_"),
  );
  return {
    credentials,
    credentialsFrom: own ? "project" : "environment",
    project,
    closed: {
      content: all,
      data: gate("data", safety.allowDataWrites),
      admin: gate("admin", safety.allowAdminWrites),
    },
    mirror: mirrorSetup(host, project, join(stateFolder, "history")),
    stateFolder,
  };
}

function mirrorSetup(host: Host, project: Project | undefined, fallback: string): MirrorSetup {
  const vc = project?.file.vc ?? {};
  const folder = vc.dir ?? variable(host, "PORTAL_VC_DIR") ?? fallback;
  // Like the portal's key, a token is used only with a remote from the same source: the file or the environment.
  const target = vc.remote_url || vc.remote || vc.token ? vc : {
    remote_url: variable(host, "PORTAL_VC_REMOTE_URL"),
    remote: variable(host, "PORTAL_VC_REMOTE"),
    token: variable(host, "PORTAL_VC_TOKEN"),
    username: variable(host, "PORTAL_VC_USERNAME"),
  };
  const push = {
    remote: target.remote_url ?? target.remote ?? "origin",
    token: target.token,
    username: target.username ?? "x-access-token",
  };
  return {
    folder: resolve(vc.dir && project ? project.folder : ".", expandHome(folder, host)),
    namedByProject: vc.dir !== undefined,
    push: (vc.push ?? switchedOn(host, "PORTAL_VC_PUSH")) ? push : undefined,
  };
}
