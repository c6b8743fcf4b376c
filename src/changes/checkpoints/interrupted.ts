/** Records what a command changed whose server died, or could not write to history at the time. */
import { join } from "node:path";
import { asFailure, orUndefined } from "../../base/failure.ts";
import { entryAt } from "../../base/presence.ts";
import type { Runtime } from "../../gate/runtime.ts";
import { runningServers } from "../../store/servers.ts";
import { History } from "../history.ts";
import { removeEntry, writtenToken } from "../jobs/disk.ts";
import { titleOf } from "./account.ts";
import { namesIn, placeOf, projectPlace, serverOf } from "./places.ts";
import { type RunningCommand, runningCommands } from "./running.ts";
import { Scanner } from "./scanner.ts";

/** `own` are the commands of this server that are still being followed. */
export async function recordInterruptedCommands(
  runtime: Runtime,
  own: ReadonlySet<string> = new Set(),
): Promise<void> {
  const { settings, paths, serverId, store } = runtime;
  const place = (name: string) => placeOf(settings.locations.history, "running", name);
  if (settings.readOnly || namesIn(place("")).every((name) => own.has(name))) return;
  const commands = [...runningCommands(settings.locations.history)];
  const others = runningServers(store).map(({ id }) => id).filter((id) => id !== serverId);
  let scanner: Scanner | undefined;
  // Of several that ran together, the latest gets the changes.
  for (const [name, command] of commands.sort(([, a], [, b]) => b.startedAt - a.startedAt)) {
    if (own.has(name) || others.includes(serverOf(name))) continue;
    if (Date.now() - command.startedAt > settings.config.history.max_days * 86_400_000) {
      removeEntry(place(name));
      continue;
    }
    if (command.trees.some(({ folder }) => paths.withoutHiding.refusal(folder, "write", true))) continue;
    // Only one server's rename succeeds.
    const claimed = place(`${serverId}.${command.tokenPrefix}`);
    if (!orUndefined(() => (Deno.renameSync(place(name), claimed), true))) continue;
    try {
      await record(command, scanner ??= new Scanner(runtime, { watch: false }), runtime);
      Deno.removeSync(claimed);
    } catch (error) {
      runtime.log.write(
        "WARNING",
        `Could not record what \`${command.title}\` changed: ${asFailure(error).message}`,
      );
    }
  }
  await scanner?.close();
}

async function record(
  command: RunningCommand,
  scanner: Scanner,
  { store, settings }: Runtime,
): Promise<void> {
  const { tokenPrefix, principal, tool, title } = command;
  const folder = settings.locations.history;
  const history = new History(store);
  // It may have died between keeping contents and adding their rows.
  const known = new Set(history.after(command.position).flatMap(({ token }) => [token, writtenToken(token)]));
  for (const name of namesIn(join(folder, "kept"))) {
    if (name.startsWith(tokenPrefix) && !known.has(name)) removeEntry(join(folder, "kept", name));
  }
  const id = command.changeId ?? history.unusedId();
  for (const tree of command.trees) {
    if (!entryAt(join(projectPlace(folder, tree.folder), "trees", tree.name))) continue;
    const position = Math.max(await scanner.load(tree), command.position);
    await scanner.scan({ ...tree, position }, {
      record: {
        tokenPrefix,
        header: ({ leftOut }) => ({ id, principal, tool, title: titleOf(title, leftOut, tree.folder) }),
      },
    }).finally(() => scanner.drop(tree, { keepJournal: true }));
    history.markInterrupted(id);
  }
}
