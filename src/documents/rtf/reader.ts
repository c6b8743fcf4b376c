/** An RTF file as Markdown, with its tracked changes accepted. */
import { Buffer } from "node:buffer";
import {
  type Block,
  emphasisOf,
  headingPrefix,
  itemPrefix,
  labelled,
  linkRun,
  markRun,
  type Paragraph,
  paragraphOf,
  paragraphsOf,
  pictureRun,
  type Run,
  type Style,
  type TableCell,
  textRun,
} from "../blocks.ts";
import { officeMath } from "../mathematics.ts";
import { continuousReader } from "../sections.ts";
import { Element } from "../xml.ts";
import { Encodings } from "./encodings.ts";
import { type Control, destinationOf, type Group, groupNamed, isControl, parseGroups } from "./groups.ts";

const MAX_COLUMNS = 63;
const EDGE_SLACK = 40;
const UNREAD =
  /^(fonttbl|colortbl|stylesheet|info|filetbl|revtbl|list(override)?table|pn|nonshppict|nonesttables|shprslt|sp|xe|tc|fldinst|mmathPict)$/;
/** The optional groups that hold text. */
const READ = /^(shpinst|shppict|ud|nesttableprops|do|dptxbxtext)$/;
const CHARACTERS = new Map(Object.entries({
  tab: "\t",
  line: "\n",
  nestcell: " ",
  nestrow: "\n",
  emdash: "—",
  endash: "–",
  bullet: "•",
  lquote: "‘",
  rquote: "’",
  ldblquote: "“",
  rdblquote: "”",
  emspace: " ",
  enspace: " ",
  qmspace: " ",
  "~": "\u00a0",
  _: "-",
  zwj: "\u200d",
  zwnj: "\u200c",
}));

/** What holds until the end of the group that sets it. */
interface Format extends Style {
  readonly font?: number;
  readonly deleted?: boolean;
  /** How many bytes follow a Unicode character, for readers that do not know it. */
  readonly fallback: number;
}

interface Shared {
  readonly encodings: Encodings;
  readonly notes: Paragraph[];
  readonly counts: Map<string, number>;
}

export const reader = continuousReader((file, context) => {
  const document = parseGroups(Buffer.from(file.slice(0, file.size)).toString("latin1"), context.checkpoint);
  const shared: Shared = { encodings: new Encodings(document), notes: [], counts: new Map() };
  return [...new Flow(shared).blocksOf(document, { fallback: 1 }), ...shared.notes];
});

function changed(format: Format, { word, value }: Control): Format {
  const on = value !== 0;
  switch (word) {
    case "plain":
      return { fallback: format.fallback };
    case "f":
      return { ...format, font: value };
    case "uc":
      return { ...format, fallback: value ?? 1 };
    case "b":
      return { ...format, bold: on };
    case "i":
      return { ...format, italic: on };
    case "strike":
      return { ...format, strike: on };
    case "deleted":
      return { ...format, deleted: on };
    case "super":
    case "up":
      return { ...format, rise: Number(on) };
    case "sub":
    case "dn":
      return { ...format, rise: -Number(on) };
    case "nosupersub":
      return { ...format, rise: 0 };
    default:
      return format;
  }
}

/** `edges` are where its cells end, in twentieths of a point. */
type Row = { readonly cells: readonly TableCell[]; readonly edges: readonly number[] };

/** A merged cell is just a wider one. Blank cells follow it, so that the columns stay in line. */
function tableOf(rows: readonly Row[]): Block {
  const grid = rows.reduce<readonly number[]>(
    (most, { edges }) => edges.length > most.length ? edges : most,
    [],
  ).slice(0, MAX_COLUMNS);
  return {
    rows: rows.map(({ cells, edges }) => {
      const row: TableCell[] = [];
      cells.forEach((cell, i) => {
        row.push(cell);
        while (
          edges.length < grid.length && (grid[row.length] ?? Infinity) <= (edges[i] ?? -Infinity) + EDGE_SLACK
        ) row.push([]);
      });
      return row;
    }),
  };
}

/** The body, or one note or text box. */
class Flow {
  readonly #blocks: Block[] = [];
  #rows: Row[] = [];
  #edges: number[] = [];
  #row: TableCell[] = [];
  #cell: Paragraph[] = [];
  #runs: Run[] = [];
  #boxes: Block[] = [];
  #label = "";
  #author = "";
  #paragraph: { inTable?: boolean; rank?: number; level?: number } = {};

  constructor(private readonly shared: Shared) {}

  blocksOf(group: Group, format: Format): Block[] {
    this.#read(group, format);
    this.#paragraph.inTable = false;
    this.#endParagraph();
    return this.#blocks;
  }

  #read(group: Group, format: Format): void {
    let skip = 0;
    const write = (text: string) =>
      format.deleted || text === "" || this.#runs.push(textRun(text, emphasisOf(format)));
    for (const token of group) {
      if (typeof token === "string") write(this.shared.encodings.decode(token.slice(skip), format.font));
      else if (!isControl(token)) this.#group(token, format);
      else if (token.word === "u") write(String.fromCharCode(token.value ?? 0));
      else if (CHARACTERS.has(token.word)) write(CHARACTERS.get(token.word) ?? "");
      else {
        format = changed(format, token);
        this.#layOut(token);
      }
      skip = isControl(token) && token.word === "u" ? format.fallback : 0;
    }
  }

  #layOut({ word, value }: Control): void {
    if (word === "pard") this.#paragraph = {};
    if (word === "intbl" || word === "cell") this.#paragraph.inTable = true;
    if (word === "outlinelevel" && (value ?? 0) < 9) this.#paragraph.rank = (value ?? 0) + 1;
    if (word === "ilvl") this.#paragraph.level = value;
    if (/^(par|cell|sect|page)$/.test(word)) this.#endParagraph();
    if (word === "cell") this.#row.push(this.#cell.splice(0));
    if (word === "trowd") this.#edges = [];
    if (word === "cellx") this.#edges.push(value ?? 0);
    if (word === "row") this.#rows.push({ cells: this.#row.splice(0), edges: this.#edges });
  }

  #endParagraph(): void {
    const { inTable, rank, level = 0 } = this.#paragraph;
    const label = this.#label;
    const prefix = rank ? headingPrefix(rank) + (label && `${label} `) : label && itemPrefix(level, label);
    const blocks = [...paragraphOf(this.#runs, prefix), ...this.#boxes];
    [this.#runs, this.#boxes, this.#label] = [[], [], ""];
    if (inTable) return paragraphsOf(blocks).forEach((paragraph) => this.#cell.push(paragraph));
    if (this.#cell.length > 0) this.#row.push(this.#cell.splice(0));
    if (this.#row.length > 0) this.#rows.push({ cells: this.#row.splice(0), edges: [] });
    if (this.#rows.length > 0) this.#blocks.push(tableOf(this.#rows.splice(0)));
    for (const block of blocks) this.#blocks.push(block);
  }

  #group(group: Group, format: Format): unknown {
    const { name, optional } = destinationOf(group);
    const apart = () =>
      new Flow(this.shared).blocksOf(group, { font: format.font, fallback: format.fallback });
    if (UNREAD.test(name)) return;
    if (name === "pict") return this.#runs.push(pictureRun(undefined));
    if (name === "upr") return this.#read(groupNamed(group, "ud") ?? [], format);
    if (name === "field") return this.#field(group, format);
    if (name === "moMath") return this.#runs.push(textRun(officeMath(this.#math(group, format))));
    if (name === "moMathPara") return this.#read(group, format);
    if (name === "atnauthor") return this.#author = `${this.#plain(group, format)}: `;
    if (name === "shptxt") return this.#boxes = this.#boxes.concat(apart());
    if (name === "listtext" || name === "pntext") {
      const label = this.#plain(group, format);
      return this.#label = /[\p{L}\p{N}]./u.test(label) || /\d/.test(label) ? label : label && "-";
    }
    if (/^(header|footer)[lrf]?$/.test(name)) return this.#note(`Page ${name.slice(0, 6)}: `, apart());
    if (name === "footnote" || name === "annotation") {
      const kind = name === "footnote" ? name : "comment";
      const number = (this.shared.counts.get(kind) ?? 0) + 1;
      this.shared.counts.set(kind, number);
      this.#runs.push(markRun(`[^${kind}${number}]`));
      return this.#note(`[^${kind}${number}]: ${name === "footnote" ? "" : this.#author}`, apart());
    }
    if (!optional || READ.test(name)) this.#read(group, format);
  }

  #note(label: string, blocks: readonly Block[]): void {
    for (const paragraph of labelled(label, blocks)) this.shared.notes.push(paragraph);
  }

  #plain(group: Group, format: Format): string {
    return paragraphsOf(new Flow(this.shared).blocksOf(group, format)).map(({ plain }) => plain).join(" ");
  }

  #field(field: Group, format: Format): void {
    const address = /^HYPERLINK\s+"([^"]+)"/.exec(this.#plain(groupNamed(field, "fldinst") ?? [], format))
      ?.[1];
    const [runs, start] = [this.#runs, this.#runs.length];
    this.#read(field, format);
    if (address && runs === this.#runs) runs.push(linkRun(runs.splice(start), address));
  }

  /** An equation's groups mirror Word's elements: `{\mf{\mnum…}{\mden…}}` is a fraction. */
  #math(group: Group, format: Format): Element {
    const { name } = destinationOf(group);
    const own = name.startsWith("m") ? name.slice(1) : "";
    const isPart = (token: Group[number]): token is Group => Array.isArray(token);
    const text = this.#plain(group.filter((token) => !isPart(token)), format);
    // A matrix row and a run of text are both written `\mr`.
    const element = new Element(own === "r" && groupNamed(group, "me") || own === "mr" ? "mr" : own, {
      val: text,
    });
    if (text) element.children.push(Object.assign(new Element("t", {}), { text }));
    for (const part of group.filter(isPart)) {
      const child = this.#math(part, format);
      element.children.push(...child.name === "" ? child.children : [child]);
    }
    return element;
  }
}
