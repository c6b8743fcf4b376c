import type { Command } from "commander";
import { resolve } from "node:path";
import { Failure } from "../base/failure.ts";
import { parseMoment } from "../base/moments.ts";
import { byteSize, visibleText } from "../base/wording.ts";
import { ChangeExecutor } from "../changes/executor.ts";
import { describeLeftover, leftoversOf } from "../changes/leftovers.ts";
import { Timeline } from "../changes/timeline.ts";
import type { Runtime } from "../gate/runtime.ts";
import { realPath } from "../platform/real_path.ts";
import { changeInFull, changeList } from "../tools/history/wording.ts";
import { parseLimit, withRuntime } from "./options.ts";
import { askAtTerminal, atTerminal } from "./terminal.ts";

interface Options {
  readonly limit: number;
  readonly since?: string;
  readonly path?: string;
  readonly search?: string;
}

function print(runtime: Runtime, text: string): void {
  console.log(visibleText(runtime.redactor.redact(text).replaceAll("\r\n", "\n")));
}

function list(runtime: Runtime, { limit, since, path, search }: Options): void {
  const timeline = new Timeline(runtime, undefined);
  const query = {
    limit,
    search,
    since: since === undefined ? undefined : parseMoment(since),
    path: path === undefined ? undefined : realPath(resolve(path)),
  };
  const changes = timeline.list({ ...query, limit: limit + 1 });
  const oldest = changes.length > limit ? changes[limit - 1] : undefined;
  print(runtime, changeList(changes.slice(0, limit), timeline.unrecordedOnPage(query, oldest)));
  if (changes.length > limit) console.log("There are older changes: raise --limit to see them.");
}

async function clear(runtime: Runtime): Promise<void> {
  if (!atTerminal()) throw new Failure("refused", "Clearing history must be confirmed at a terminal.");
  const executor = runtime.service(ChangeExecutor);
  const size = byteSize(executor.history.size());
  const decision = await askAtTerminal({
    tool: "history clear",
    operation: "delete",
    resources: [],
    sessionMinutes: 0,
    preview: {
      title: `Clear history (${size})`,
      warnings: ["No change made until now can be undone afterwards."],
    },
  });
  if (decision !== "once") throw new Failure("denied", "Nothing was cleared.");
  await executor.collect({ everything: true });
  const leftovers = leftoversOf(runtime.settings.locations.history);
  console.log(
    leftovers.length === 0 ? `Freed ${size}.` : `Freed ${size}, less what only an administrator can remove:`,
  );
  for (const path of leftovers) print(runtime, describeLeftover(path));
}

export function define(command: Command): void {
  command.description("list the changes to files, or show one with its diffs")
    .argument("[id]", "a change to show")
    .option("-n, --limit <count>", "how many to list", parseLimit, 20)
    .option("--since <time>", "only from this time on, such as 10m, 2h or 2027-01-02")
    .option("--path <path>", "only changes at or under this path")
    .option("--search <text>", "only changes with this text in a path")
    .action((id: string | undefined, options: Options) =>
      withRuntime(command, (runtime) => {
        if (id === undefined) list(runtime, options);
        else print(runtime, changeInFull(new Timeline(runtime, undefined).show(id)));
      })
    );
  command.command("clear").description("give up every undo, to free the space that history takes")
    .action(() => withRuntime(command, clear));
}
