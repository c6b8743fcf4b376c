/** The algorithms to offer a host: those that both the SSH config and ssh2 have. */
// @ts-types="./ssh2_constants.d.ts"
import supported from "ssh2/lib/protocol/constants.js";
import { Failure } from "../../base/failure.ts";
import { keyTypeOf } from "./public_key.ts";
import type { Hop } from "./route.ts";
import type { Algorithms } from "./ssh2.d.ts";

export function algorithmsFor({ options }: Hop, knownTypes: readonly string[]): Algorithms {
  const allowed = (option: string, ours: readonly string[]): string[] => {
    const common = ours.filter((name) => options.list(option).includes(name));
    if (common.length > 0) return common;
    throw new Failure(
      "config",
      `None of the ${option} in the SSH config for ${options.get("Host")} is supported. These are: ` +
        `${ours.join(", ")}.`,
    );
  };
  const hostKeys = allowed("HostKeyAlgorithms", supported.SUPPORTED_SERVER_HOST_KEY);
  // Otherwise a host with several keys could seem to have changed its key.
  const known = hostKeys.filter((algorithm) => knownTypes.includes(keyTypeOf(algorithm)));
  return {
    serverHostKey: [...new Set([...known, ...hostKeys])],
    kex: allowed("KexAlgorithms", supported.SUPPORTED_KEX),
    cipher: allowed("Ciphers", supported.SUPPORTED_CIPHER),
    hmac: allowed("MACs", supported.SUPPORTED_MAC),
  };
}
