import { watchConfig } from "../config/watch.ts";
import type { Runtime } from "../gate/runtime.ts";
import { loadGroups, toolsOf } from "../tools/catalogue.ts";

/** For a command that serves: reports the config's oddities, and applies its changes until disposed of. */
export function followConfig(runtime: Runtime, toolsChanged: () => void): Disposable {
  const warn = (message: string) => {
    console.error(`personal-mcp: ${message}`);
    runtime.log.write("WARNING", message);
  };
  runtime.settings.warnings.forEach(warn);
  return watchConfig(runtime.settings, {
    async changed(settings) {
      runtime.reconfigure(settings, toolsOf(await loadGroups(settings)));
      toolsChanged();
    },
    rejected: warn,
  });
}
