import * as z from "zod";
import { sha256 } from "../../base/digest.ts";
import { Failure } from "../../base/failure.ts";
import { type Call, NotApplied } from "../../gate/call.ts";
import { Effect } from "../../gate/effect.ts";
import { defineTool, jsonOutput, type Plan } from "../../gate/tool.ts";
import { hostAliases } from "./aliases.ts";
import { type OfferedKey, UnknownKey } from "./host_keys.ts";
import { OpenSsh, sshConfigFile } from "./openssh.ts";
import { fingerprint } from "./public_key.ts";
import { type Hop, routeTo } from "./route.ts";
import { type Destination, Session, sessionNamed, Sessions } from "./sessions.ts";

interface Target {
  readonly to: Destination;
  readonly route: readonly Hop[];
  readonly ssh: OpenSsh;
}

function resolvesHost(host: string): Effect<Target> {
  return new Effect("remote", async (call) => {
    const ssh = await OpenSsh.for(call);
    const route = await routeTo(host, ssh);
    const label = route.map((hop) => hop.label).reverse().join(" via ");
    const digest = sha256(route.map(({ options }) => options.printed).join("\0")).slice(0, 16);
    const id = `${host} (${label}, settings ${digest})`;
    return { to: { principal: call.caller.principal, host, label, id }, route, ssh };
  });
}

const connected = ({ id, to }: Session): string =>
  jsonOutput({ session_id: id, result: `Connected to ${to.host}, ${to.label}` });

async function connect(
  { to, route, ssh }: Target,
  approved: OfferedKey | undefined,
  call: Call,
): Promise<string> {
  const sessions = call.server.service(Sessions);
  const { dial } = await import("./dial.ts");
  sessions.offeredKeys.delete(to.id);
  const connection = await dial(route, { ssh, signal: call.signal, approved }).catch((error) => {
    if (!(error instanceof UnknownKey)) throw error;
    sessions.offeredKeys.set(to.id, error.offered);
    throw new NotApplied("conflict", `${error.message} Call ssh_connect again, and the person is shown it.`);
  });
  // Another call may have connected meanwhile.
  const existing = sessions.openTo(to);
  if (existing) connection.close();
  const session = existing ?? new Session(to, connection, call.config.ssh.idle_timeout_seconds);
  sessions.add(session);
  return connected(session);
}

/** Uses no network, since even a DNS lookup can leak data. So an unknown key only shows up on connecting. */
function planConnection(target: Target, call: Call): Plan {
  const { to, ssh } = target;
  const sessions = call.server.service(Sessions);
  const title = `Connect to ${to.host} over SSH`;
  const open = sessions.openTo(to);
  if (open) {
    const preview = { title, details: ["Already connected."] };
    return { preview, approval: undefined, apply: () => connected(open) };
  }
  const { max_connections } = call.config.ssh;
  if (sessions.openCount >= max_connections) {
    throw new Failure(
      "limit",
      `${max_connections} connections are open (ssh.max_connections). Close one with ssh_disconnect.`,
    );
  }

  const key = sessions.offeredKeys.get(to.id);
  const isListed = hostAliases(ssh.host).includes(to.host);
  const warnings = isListed ? [] : [`${to.host} is not a name in your SSH config.`];
  if (key) {
    warnings.push(`The key of ${key.name} is not known: ${key.type} ${fingerprint(key)}`, ...key.remarks);
    warnings.push("Allow it only if that is the host's key.");
  }
  return {
    preview: { title, details: [to.label], warnings },
    approval: warnings.length === 0
      ? undefined
      : { operation: "connect", resources: [to.id], basis: key?.blob ?? "" },
    apply: () => connect(target, key, call),
  };
}

export const sshListHosts = defineTool({
  name: "ssh_list_hosts",
  description: "List the hosts in the person's SSH config.",
  impact: "read",
  input: {},
  run(_, _args, { server, caller }) {
    const { host } = server.settings;
    const open = server.service(Sessions).of(caller.principal).filter(({ isOpen }) => isOpen);
    return [...new Set([...hostAliases(host), ...open.map(({ to }) => to.host)])].map((name) => {
      const session = open.find(({ to }) => to.host === name);
      return session ? `${name} (connected: ${session.id})` : name;
    }).join("\n") || `${sshConfigFile(host)} names no host.`;
  },
});

export const sshConnect = defineTool({
  name: "ssh_connect",
  description: "Connect to an SSH host and return a session_id.",
  manual:
    "The person is asked when the host is not a name in their SSH config, and when its key is not known. " +
    "A changed key is refused. Connecting again returns the open session.",
  impact: "add",
  openWorld: true,
  input: { host: z.string().describe("A name from ssh_list_hosts, or user@host") },
  effects: ({ host }) => resolvesHost(host),
  plan: (target, _, call) => planConnection(target, call),
});

export const sshDisconnect = defineTool({
  name: "ssh_disconnect",
  description: "Close an SSH session.",
  impact: "control",
  input: { session_id: z.string() },
  run(_, { session_id }, call) {
    const session = sessionNamed(session_id, call);
    call.server.service(Sessions).remove(session);
    return `Disconnected from ${session.to.host}.`;
  },
});
