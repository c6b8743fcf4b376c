import { OS } from "./host.ts";

/** Resolves when the person or the system asks this process to stop. It then no longer stops by itself. */
export function stopSignal(): Promise<void> {
  const signals: Deno.Signal[] = OS === "windows" ? ["SIGINT", "SIGBREAK"] : ["SIGINT", "SIGTERM", "SIGHUP"];
  return new Promise((resolve) => signals.forEach((signal) => Deno.addSignalListener(signal, resolve)));
}
