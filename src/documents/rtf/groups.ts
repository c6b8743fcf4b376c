/** RTF's syntax: groups in braces, which hold control words, bytes of text and other groups. */
import { damaged } from "../document.ts";

const MAX_DEPTH = 200;

export interface Control {
  readonly word: string;
  readonly value: number | undefined;
}

/** A string is text, one character for each byte. */
export type Token = string | Control | Group;
export type Group = Token[];

/** `source` has one character for each byte. */
export function parseGroups(source: string, checkpoint: () => void): Group {
  if (!/^(\xef\xbb\xbf)?\s*\{\\rtf/.test(source)) throw damaged("it does not start as RTF does");
  const pattern = /\\([a-zA-Z]+)(-?\d+)? ?|\\'([\da-fA-F]{2})|\\([^])|([^\\{}\r\n]+)|[{}]/g;
  const open: Group[] = [];
  for (let match = pattern.exec(source); match; match = pattern.exec(source)) {
    const [all, word, value, hex, symbol, text] = match;
    const group = open.at(-1);
    if (all === "{") {
      checkpoint();
      const inner: Group = [];
      group?.push(inner);
      if (open.push(inner) > MAX_DEPTH) throw damaged("its groups are nested too deeply");
    } else if (all === "}") {
      if (open.pop() && open.length === 0 && group) return group;
    } else if (word === "bin") pattern.lastIndex += Math.max(0, Number(value ?? 0));
    else if (word) group?.push({ word, value: value === undefined ? undefined : Number(value) });
    else if (symbol && !"\\{}".includes(symbol)) {
      group?.push({ word: /[\r\n]/.test(symbol) ? "par" : symbol, value: undefined });
    } else {
      const bytes = text ?? symbol ?? String.fromCharCode(parseInt(hex ?? "", 16));
      const last = group?.at(-1);
      // One character can take two bytes, written apart.
      if (group && typeof last === "string") group[group.length - 1] = last + bytes;
      else group?.push(bytes);
    }
  }
  throw damaged("it ends too early");
}

export function isControl(token: Token | undefined): token is Control {
  return typeof token === "object" && !Array.isArray(token);
}

/** A group's first word says what it is. An optional group is one that a reader may skip if it does not know it. */
export function destinationOf([first, second]: Group): { name: string; optional: boolean } {
  const optional = isControl(first) && first.word === "*";
  const control = optional ? second : first;
  return { name: isControl(control) ? control.word : "", optional };
}

export function groupNamed(parent: Group, name: string): Group | undefined {
  return parent.find((token): token is Group => Array.isArray(token) && destinationOf(token).name === name);
}
