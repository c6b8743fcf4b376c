/** Lets a running server follow its config file. */
import { isDeepStrictEqual } from "node:util";
import { asFailure, Failure, orUndefined } from "../base/failure.ts";
import { readConfigText, settingsFrom } from "./load.ts";
import type { Settings } from "./settings.ts";

/** Polling follows links, editors that rename, and network drives, where file events get lost. */
const POLL_MS = 500;

export interface ConfigListener {
  changed(settings: Settings): void | Promise<void>;
  /** The file can no longer be used, so the settings in force stay. */
  rejected(message: string): void;
}

function stampOf(file: string): string {
  const info = orUndefined(() => Deno.statSync(file));
  return info ? [info.ino, info.size, info.mtime?.getTime(), info.ctime?.getTime()].join() : "missing";
}

/** Reports each change until it is disposed of. It does not keep the process alive. */
export function watchConfig(settings: Settings, listener: ConfigListener): Disposable {
  const { configFile } = settings.locations;
  // An existing file is read once more, in case it changed while the server was starting.
  let seen = stampOf(configFile) === "missing" ? "missing" : "";
  let busy = false;

  async function check(): Promise<void> {
    const stamp = stampOf(configFile);
    if (busy || stamp === seen) return;
    [seen, busy] = [stamp, true];
    try {
      const text = readConfigText(configFile);
      // The defaults may be more open than the file was, and editors remove a file to save it.
      if (text === undefined) throw new Failure("config", `${configFile} is gone.`);
      const next = settingsFrom(text, settings.overrides, settings.host);
      if (isDeepStrictEqual([next.config, next.pathRules], [settings.config, settings.pathRules])) return;
      await listener.changed(next);
      settings = next;
    } catch (error) {
      listener.rejected(`${asFailure(error).message} The earlier settings stay in force.`);
    } finally {
      busy = false;
    }
  }

  const timer = setInterval(check, POLL_MS);
  Deno.unrefTimer(timer);
  return { [Symbol.dispose]: () => clearInterval(timer) };
}
