/** Puts the portal's agent team where Claude Code loads a plugin without a marketplace: in its skills folder. */
import { existsSync, rmdirSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import * as z from "zod";
import { sha256 } from "../base/digest.ts";
import { Failure, orUndefined } from "../base/failure.ts";
import { writeOwnFile } from "../base/own_files.ts";
import type { Settings } from "../config/settings.ts";
import type { Host } from "../platform/host.ts";
import { PLUGIN, pluginFiles } from "../tools/portal/team/plugin.ts";

/** The hash of each file as we wrote it, which tells our files from those that the person edited or added. */
const RECEIPT = ".installed.json";
const receipt = z.record(z.string().regex(/^(\.?[\w-]+\/)*[\w-]+\.\w+$/), z.string());

const folderOf = ({ env, home }: Host): string =>
  join(env("CLAUDE_CONFIG_DIR") || join(home, ".claude"), "skills", PLUGIN);

const textAt = (path: string): string | undefined => orUndefined(() => Deno.readTextFileSync(path));

function installedIn(folder: string): Record<string, string> | undefined {
  return orUndefined(() => receipt.parse(JSON.parse(textAt(join(folder, RECEIPT)) ?? "")));
}

/** Removes a file, and the folders up to `top` that this leaves empty. */
function remove(path: string, top: string): void {
  rmSync(path, { force: true });
  for (let folder = dirname(path); folder.length >= top.length; folder = dirname(folder)) {
    orUndefined(() => rmdirSync(folder));
  }
}

/** Makes `folder` hold `wanted` in place of our earlier files. Returns a line for each file that was left alone. */
function replaceFiles(folder: string, wanted: ReadonlyMap<string, string>): string[] {
  const earlier = installedIn(folder) ?? {};
  const kept: string[] = [];
  // Written first, so that an install that is interrupted can be repeated.
  if (!existsSync(folder)) writeOwnFile(join(folder, RECEIPT), "{}");
  for (const name of new Set([...Object.keys(earlier), ...wanted.keys()])) {
    const path = join(folder, name);
    const [present, text] = [textAt(path), wanted.get(name)];
    if (present === text) continue;
    if (present !== undefined && sha256(present) !== earlier[name]) {
      kept.push(`Kept ${path}, which you changed.`);
    } else if (text === undefined) remove(path, folder);
    else writeOwnFile(path, text, 0o644);
  }
  const hashes = Object.fromEntries([...wanted].map(([name, text]) => [name, sha256(text)]));
  if (wanted.size === 0 && kept.length === 0) remove(join(folder, RECEIPT), folder);
  else writeOwnFile(join(folder, RECEIPT), JSON.stringify(hashes, null, 2));
  return kept;
}

export function removePlugin(host: Host): string[] {
  const folder = folderOf(host);
  if (installedIn(folder) === undefined) return [];
  return [`Removed the plugin in ${folder}`, ...replaceFiles(folder, new Map())];
}

/** `wanted` is the person's flag. Without it, a plugin that is there is brought up to date. Returns lines to print. */
export function installPlugin({ host, groups }: Settings, wanted: boolean | undefined): string[] {
  if (wanted === false) return removePlugin(host);
  const folder = folderOf(host);
  const installed = installedIn(folder);
  if (!wanted && Object.keys(installed ?? {}).length === 0) {
    return groups.has("portal") ? ["--portal-plugin adds agents and commands for Zuar Portal."] : [];
  }
  if (installed === undefined && existsSync(folder)) {
    throw new Failure(
      "conflict",
      `The plugin was not added: ${folder} holds something else. Move it away first.`,
    );
  }
  return [
    `The plugin for Zuar Portal is in ${folder}. Start with /portal-setup.`,
    ...replaceFiles(folder, pluginFiles()),
    ...groups.has("portal") ? [] : ["It needs the portal's tools: set portal.enabled to true in the config."],
  ];
}
