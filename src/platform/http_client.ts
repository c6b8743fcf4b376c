import process from "node:process";

/** Deno trusts only Mozilla's roots. A company's own is in the system's store, which is read once. */
function systemCertificates(): string[] {
  try {
    return process.getBuiltinModule("node:tls").getCACertificates("system");
  } catch {
    // As when SSL_CERT_FILE names a file that is gone. Mozilla's roots still apply.
    return [];
  }
}

/** A client for `fetch` that also trusts the system's certificates. */
export function httpClient(options: Deno.CreateHttpClientOptions = {}): Deno.HttpClient {
  return Deno.createHttpClient({ ...options, caCerts: systemCertificates() });
}
