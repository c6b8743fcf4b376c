/** A `.pem` file may hold a private key, or only certificates, which are no secret. */
import { Failure } from "../base/failure.ts";
import { type Disk, identityOf, isUnchangedSince } from "../platform/disk.ts";

/** Ten times the bundle of all public authorities. */
export const MAX_PEM_BYTES = 4 << 20;
const MAX_REMEMBERED = 20_000;
const PUBLIC_BLOCK =
  /^((TRUSTED |X509 |NEW )?CERTIFICATE( REQUEST)?|X509 CRL|PKCS7|([A-Z]+ )?PUBLIC KEY|[A-Z0-9. ]+ PARAMETERS)$/;

export function isPublicPem(text: string): boolean {
  const labels = [...text.matchAll(/-----(?:BEGIN|END) (.*?)-----/g)].map(([, label = ""]) => label);
  return labels.length > 0 && labels.every((label) => PUBLIC_BLOCK.test(label)) &&
    !/PRIVATE KEY|Private-Key/.test(text);
}

/** Such a file would be hidden as soon as it was made, and the change could then not be undone. */
export function notCertificate(path: string): Failure {
  return new Failure(
    "refused",
    `Access denied: ${path}: a .pem file that holds anything but certificates matches security.paths_deny.`,
  );
}

export class Certificates {
  readonly #public = new Map<string, { identity: string; readAt: number }>();

  constructor(private readonly disk: Disk) {}

  /** `unknown` is a name that holds nothing yet. */
  judge(path: string): "public" | "private" | "unknown" {
    const facts = this.disk.targetFacts(path);
    if (facts && !facts.isFile) return "private";
    if (!facts?.size) return "unknown";
    const known = this.#public.get(path);
    if (known?.identity === identityOf(facts) && isUnchangedSince(facts, known.readAt)) return "public";
    const readAt = Date.now();
    if (facts.size > MAX_PEM_BYTES || !isPublicPem(this.disk.text(path) ?? "")) return "private";
    if (this.#public.size >= MAX_REMEMBERED) this.#public.clear();
    this.#public.set(path, { identity: identityOf(facts), readAt });
    return "public";
  }
}
