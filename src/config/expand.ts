import { Failure } from "../base/failure.ts";
import type { Host } from "../platform/host.ts";
import { expandHome } from "../platform/paths.ts";

const VARIABLE = /%([A-Za-z_][\w()]*)%|\$\{(\w+)\}|\$(?:env:)?([A-Za-z_]\w*)/g;

export function variablesIn(text: string): string[] {
  return [...text.matchAll(VARIABLE)].map(([, percent, braced, bare]) => percent ?? braced ?? bare ?? "");
}

/** Expands `~`, `%VAR%`, `$VAR` and `${VAR}` in a path or pattern from the config. */
export function expandPath(text: string, host: Host): string {
  // A config that was written on Windows keeps working for what it says about the home.
  const portable = host.os !== "windows" && /^(~|%\w+%)\\/.test(text) ? text.replaceAll("\\", "/") : text;
  const expanded = portable.replace(VARIABLE, (whole, percent, braced, bare, offset: number) => {
    const name: string = percent ?? braced ?? bare;
    const value = host.env(name) || (/^(HOME|USERPROFILE)$/i.test(name) ? host.home : undefined);
    if (value !== undefined) return value;
    // Names such as $RECYCLE.BIN and ~$draft.docx are not variables.
    if (bare !== undefined && (/^recycle$/i.test(name) || (offset > 0 && name !== name.toUpperCase()))) {
      return whole;
    }
    throw new Failure("config", `uses ${whole}, which is not set; write the path out`);
  });
  return expandHome(expanded, host);
}
