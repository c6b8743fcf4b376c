/**
 * The part of a Seatbelt profile that lets programs start: processes, system services, sysctls and sockets. It
 * comes from @anthropic-ai/sandbox-runtime, whose profile runs on many real Macs.
 */
import { wrapCommandWithSandboxMacOS } from "@anthropic-ai/sandbox-runtime/dist/sandbox/macos-sandbox-utils.js";
import { parse } from "unbash";

/** Those of Codex's seatbelt_network_policy.sbpl, and the resolver. */
const NETWORK_SERVICES = [
  "com.apple.SystemConfiguration.configd",
  "com.apple.SystemConfiguration.DNSConfiguration",
  "com.apple.dnssd.service",
  "com.apple.networkd",
  "com.apple.ocspd",
  "com.apple.trustd.agent",
];

/** Unix sockets can be made and reached only in the folder `sockets`. It has no rules for files. */
export function baseProfile(network: boolean, sockets: string | undefined): string {
  const line = wrapCommandWithSandboxMacOS({
    command: "",
    binShell: "/bin/sh",
    // Without it, every Unix socket would be open too: Docker's, tmux's and the SSH agent's.
    needsNetworkRestriction: true,
    allowLocalBinding: network,
    allowUnixSockets: sockets === undefined ? [] : [sockets],
    allowMachLookup: ["com.apple.FSEvents", ...network ? NETWORK_SERVICES : []],
    readConfig: undefined,
    writeConfig: undefined,
  });
  // The library gives only a whole command line, in which the profile follows -p.
  const command = parse(line).commands[0]?.command;
  const words = command?.type === "Command"
    ? command.suffix.map((word) => "value" in word ? String(word.value) : "")
    : [];
  const [base, files] = words[words.indexOf("-p") + 1]?.split("\n; File read\n") ?? [];
  if (base === undefined || files === undefined) {
    throw new Error("sandbox-runtime's profile has another form.");
  }
  return base;
}
