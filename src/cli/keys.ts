import { Buffer } from "node:buffer";
import type { Command } from "commander";
import { Failure } from "../base/failure.ts";
import { decodeText } from "../base/text.ts";
import type { Runtime } from "../gate/runtime.ts";
import { HttpKeys, urlWithKey } from "../mcp/http/keys.ts";
import { liveEndpoints } from "../store/endpoints.ts";
import { providerNamed, providersOf, storeKeys } from "../tools/tasks/providers.ts";
import { settingsOf, withRuntime } from "./options.ts";
import { typedLine } from "./typed_line.ts";

const MAX_INPUT_BYTES = 16_384;

async function piped(): Promise<string> {
  let bytes = Buffer.alloc(0);
  for await (const chunk of Deno.stdin.readable) {
    bytes = Buffer.concat([bytes, chunk]);
    if (bytes.length > MAX_INPUT_BYTES) throw new Failure("limit", "The input is too long to be a key.");
  }
  return decodeText(bytes) ?? "";
}

async function set(id: string, command: Command): Promise<void> {
  if (command.args.length > 1) {
    throw new Failure(
      "input",
      "Leave the key off the command line, where other programs can see it: you will be asked.",
    );
  }
  const settings = settingsOf(command);
  const provider = providerNamed(settings, id);
  const key = Deno.stdin.isTerminal()
    ? await typedLine(`Key for ${provider.name} (not shown): `, { unseen: true })
    : await piped();
  storeKeys(settings, [[provider.id, key]]);
  console.log(`Stored the key for ${provider.name}.`);
  if (!settings.groups.has("tasks")) {
    console.log("To delegate tasks, also set tasks.enabled to true in the config.");
  }
}

function remove(id: string, command: Command): void {
  const settings = settingsOf(command);
  const provider = providerNamed(settings, id);
  storeKeys(settings, [[provider.id, undefined]]);
  console.log(
    provider.key === undefined ? `${provider.name} had no key.` : `Removed the key for ${provider.name}.`,
  );
}

function list(command: Command): void {
  for (const { id, key, needs_key } of providersOf(settingsOf(command))) {
    console.log(`${id.padEnd(23)} ${key !== undefined ? "stored" : needs_key ? "not set" : "none needed"}`);
  }
}

function printUrls({ store, settings }: Runtime): void {
  const keys = new HttpKeys(settings.locations);
  const origins = liveEndpoints(store, "loopback").map(({ origin }) => origin);
  if (origins.length === 0) origins.push(`http://127.0.0.1:${settings.config.http.port}`);
  for (const origin of origins) console.log(urlWithKey(origin, keys.current("http")));
  for (const { origin } of liveEndpoints(store, "tunnel")) {
    console.log(urlWithKey(origin, keys.current("tunnel")));
  }
}

function rotate(runtime: Runtime): void {
  const keys = new HttpKeys(runtime.settings.locations);
  keys.rotate("http");
  keys.rotate("tunnel");
  console.error("The old keys no longer work, and nor does what they were granted.");
  printUrls(runtime);
}

export function define(command: Command): void {
  command.description("manage the keys of model providers and of the HTTP server");
  command.command("list", { isDefault: true }).description("show which providers have a key")
    .action((_options, own: Command) => list(own));
  command.command("set <provider>").description(
    "store a provider's key, typed unseen or read from standard input",
  )
    .allowExcessArguments()
    .action((id: string, _options, own: Command) => set(id, own));
  command.command("remove <provider>").description("forget a provider's key")
    .action((id: string, _options, own: Command) => remove(id, own));
  command.command("url").description("print the HTTP server's address with its key")
    .action(() => withRuntime(command, printUrls));
  command.command("rotate").description("replace the HTTP and tunnel keys, also in running servers")
    .action(() => withRuntime(command, rotate));
}
