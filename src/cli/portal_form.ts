/** The portal's set-up form at a terminal, for a machine without a desktop. */
import { asFailure, Failure } from "../base/failure.ts";
import { visibleLine } from "../base/wording.ts";
import { CONSOLE, ConsoleContext } from "../console/context.ts";
import { Call } from "../gate/call.ts";
import type { Runtime } from "../gate/runtime.ts";
import type { SetupField } from "../gate/setup_form.ts";
import { portalForm } from "../tools/portal/setup/form.ts";
import { typedLine } from "./typed_line.ts";

const CLEAR = "-";

async function askFlag(label: string, current: boolean): Promise<boolean> {
  while (true) {
    const typed = (await typedLine(`${label}? [${current ? "Y/n" : "y/N"}] `)).trim().toLowerCase();
    if (/^(y|yes|n|no|)$/.test(typed)) return typed === "" ? current : typed.startsWith("y");
  }
}

/** Enter keeps `current`. For a secret that is stored, that is undefined. */
async function ask({ kind, label, help, stored }: SetupField, current?: string): Promise<string | undefined> {
  if (kind === "flag") return `${await askFlag(label, current === "true")}`;
  const unseen = kind === "secret";
  const kept = unseen ? (current ?? stored) && "stored" : current;
  if (help) console.error(`  ${help}`);
  const prompt = `${label}${unseen ? " (not shown)" : ""}${kept ? ` [${visibleLine(kept)}]` : ""}: `;
  const typed = (await typedLine(prompt, { unseen })).trim();
  return typed === CLEAR ? "" : typed || current;
}

export async function setUp(runtime: Runtime, folder: string): Promise<void> {
  const { id } = portalForm;
  const context = { call: new Call(runtime, `form:${id}`, { principal: CONSOLE }), parameter: folder };
  const { status, fields } = await portalForm.read(context);
  const asked = fields.filter(({ name }) => name !== "folder");
  const values = Object.fromEntries(asked.map(({ name, value }) => [name, value]));
  console.error(`${visibleLine(folder)}: ${visibleLine(status ?? "")}`);
  console.error(`Enter keeps what is in brackets, ${CLEAR} clears it, and Ctrl+C stops.\n`);
  while (true) {
    for (const field of asked) values[field.name] = await ask(field, values[field.name]);
    try {
      const save = () => portalForm.submit(values, context);
      const saved = await new ConsoleContext(runtime).audited("cli:portal", { folder }, save);
      return console.log(visibleLine(saved));
    } catch (error) {
      console.error(`\n${visibleLine(asFailure(error).message)}`);
      if (!await askFlag("Correct your answers", true)) throw new Failure("cancelled", "Nothing was stored.");
    }
  }
}
