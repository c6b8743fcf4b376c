/** What Word's fields hold apart from their text: a link's address, or the choice in a form. */
import { linkRun, type Run } from "../blocks.ts";
import type { Element } from "../xml.ts";

/** A field is a "begin", its instruction in pieces, a "separate", its text and an "end". */
export type FieldRun = Run & { readonly field?: string; readonly instruction?: string };

export function addressIn(instruction = ""): string | undefined {
  return /^\s*HYPERLINK\s+"?([^"\\\s][^"]*?)(?:"|\s*$)/.exec(instruction)?.[1];
}

export function withFieldLinks(runs: readonly FieldRun[]): Run[] {
  const result: Run[] = [];
  const open: { start: number; instruction: string }[] = [];
  for (const run of runs) {
    const field = open.at(-1);
    if (run.field === "begin") open.push({ start: result.length, instruction: "" });
    else if (run.field === "end" && field) {
      const address = addressIn(open.pop()?.instruction);
      if (address) result.push(linkRun(result.splice(field.start), address));
    } else if (run.instruction !== undefined && field) field.instruction += run.instruction;
    else if (run.field === undefined) result.push(run);
  }
  return result;
}

/** An older form's check box or list has no text of its own. */
export function choiceIn(data: Element): string {
  const [box, list] = [data.child("checkBox"), data.child("ddList")];
  const state = box?.child("checked") ?? box?.child("default");
  if (box) return state && !/^(0|false|off)$/.test(state.attributes.val ?? "") ? "☒" : "☐";
  return list?.find("listEntry")[Number(list.value("result") ?? list.value("default") ?? 0)]?.attributes
    .val ?? "";
}
