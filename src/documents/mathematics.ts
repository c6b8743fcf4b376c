/** Equations in linear form, such as "(a+b)/2" or "√(x^2+1)", from Office's markup and from MathML. */
import type { Element } from "./xml.ts";

/** In brackets, unless it is one number, one letter or in brackets already. */
function operand(text: string): string {
  if (/^(\d+([.,]\d+)?|\P{M}\p{M}*|)$/u.test(text)) return text;
  let depth = 0;
  const closes = text.split("").findIndex((sign) =>
    (depth += sign === "(" ? 1 : sign === ")" ? -1 : 0) === 0
  );
  return closes === text.length - 1 ? text : `(${text})`;
}

/** A piece that ends or starts in a bare operand, which a neighbour could be taken to continue. */
interface Term {
  readonly text: string;
  readonly open?: "end" | "both";
}

function sequence(terms: readonly Term[]): string {
  const shown = terms.filter(({ text }) => text !== "");
  const touches = (sign = "") => /[\p{L}\p{N}(√∛∜]/u.test(sign);
  return shown.map(({ text, open }, i) => {
    const [before, after] = [shown[i - 1]?.text.at(-1) ?? "", shown[i + 1]?.text[0]];
    if (open !== "both") return open && touches(after) ? `${text} ` : text;
    // Two and a half is not 21/2, and half of x is not 1/2x.
    const apart = /\d/.test(before) && /^\d+\/\d+$/.test(text) ? " " : "";
    return touches(after) || !apart && /[\p{L}\p{N})/÷]/u.test(before) ? `${apart}(${text})` : apart + text;
  }).join("");
}

const fraction = (above: string, below: string): Term => ({
  text: `${operand(above)}/${operand(below)}`,
  open: "both",
});

function scripts(base: string, lower: string, upper: string): Term {
  const text = (/^\p{L}+$/u.test(base) ? base : operand(base)) + (lower && `_${operand(lower)}`) +
    (upper && `^${operand(upper)}`);
  return { text, open: "end" };
}

function root(degree: string, of: string): Term {
  const sign = ["", "2"].includes(degree) ? "√" : degree === "3" ? "∛" : degree === "4" ? "∜" : undefined;
  return sign ? { text: sign + operand(of), open: "end" } : { text: `√(${degree}&${of})` };
}

const matrix = (rows: readonly string[][]): Term => ({
  text: `[${rows.map((row) => row.join(", ")).join("; ")}]`,
});

/** `element` is an `oMath`, or any part of one. */
export function officeMath(element: Element | undefined): string {
  return sequence(element?.children.map(officeTerm) ?? []);
}

function officeTerm(element: Element): Term {
  const { name } = element;
  const part = (name: string) => officeMath(element.child(name));
  const all = (of: Element, name: string) => of.children.filter((child) => child.name === name);
  const setting = (key: string) => element.value(`${name}Pr`, key);
  if (name.endsWith("Pr") || name === "del" || name === "moveFrom") return { text: "" };
  switch (name) {
    case "t":
      return { text: element.text };
    case "f":
      return setting("type") === "noBar"
        ? { text: `${part("num")}¦${part("den")}` }
        : fraction(part("num"), part("den"));
    case "sSub":
    case "sSup":
    case "sSubSup":
      return scripts(part("e"), part("sub"), part("sup"));
    case "sPre":
      return { text: `(${scripts("", part("sub"), part("sup")).text})${part("e")}` };
    case "limLow":
      return scripts(part("e"), part("lim"), "");
    case "limUpp":
      return scripts(part("e"), "", part("lim"));
    case "rad":
      return root(part("deg"), part("e"));
    case "d": {
      const inside = all(element, "e").map(officeMath).join(setting("sepChr") ?? "|");
      return { text: (setting("begChr") ?? "(") + inside + (setting("endChr") ?? ")") };
    }
    case "nary":
      return {
        text: `${scripts(setting("chr") ?? "∫", part("sub"), part("sup")).text} ${operand(part("e"))}`,
        open: "end",
      };
    case "func":
      return { text: part("fName") + operand(part("e")).replace(/^[^(].*/s, "($&)") };
    case "acc":
      return { text: operand(part("e")) + (setting("chr") ?? "\u0302") };
    case "bar":
      return { text: operand(part("e")) + (setting("pos") === "top" ? "\u0305" : "\u0332") };
    case "m":
      return matrix(all(element, "mr").map((row) => all(row, "e").map(officeMath)));
    case "eqArr":
      return { text: all(element, "e").map(officeMath).join("; ") };
    case "phant":
      return { text: /^(0|off|false)$/.test(setting("show") ?? "") ? "" : part("e") };
    default:
      return element.children.length === 1 && element.children[0]
        ? officeTerm(element.children[0])
        : { text: officeMath(element) };
  }
}

/** `element` is a `math`, or any part of one. */
export function mathMl(element: Element): string {
  return mathMlTerm(element).text;
}

function mathMlTerm(element: Element): Term {
  const { name, attributes, children } = element;
  if (/^(annotation|mphantom)/.test(name)) return { text: "" };
  // Without the invisible signs for "times" and "applied to".
  if (children.length === 0) return { text: element.text.trim().replace(/[\u2061-\u2064]/g, "") };
  const terms = children.map(mathMlTerm);
  const [first = "", second = "", third = ""] = terms.map(({ text }) => text);
  switch (name) {
    case "mfrac":
      return parseFloat(attributes.linethickness ?? "") === 0
        ? { text: `${first}¦${second}` }
        : fraction(first, second);
    case "msup":
    case "mover":
      return scripts(first, "", second);
    case "msub":
    case "munder":
    case "msubsup":
    case "munderover":
      return scripts(first, second, third);
    case "mmultiscripts": {
      const before = children.findIndex((child) => child.name === "mprescripts");
      const pair = (base: string, at: number) =>
        scripts(base, terms[at]?.text ?? "", terms[at + 1]?.text ?? "").text;
      return {
        text: (before < 0 ? "" : `(${pair("", before + 1)})`) + (before === 1 ? first : pair(first, 1)),
        open: "end",
      };
    }
    case "msqrt":
      return root("", sequence(terms));
    case "mroot":
      return root(second, first);
    case "mfenced":
      return {
        text: (attributes.open ?? "(") + terms.map(({ text }) => text).join(",") + (attributes.close ?? ")"),
      };
    case "mtable":
      return { text: children.length === 1 ? first : `[${terms.map(({ text }) => text).join("; ")}]` };
    case "mtr":
      return { text: terms.map(({ text }) => text).join(", ") };
    default:
      return terms.length === 1 && terms[0] ? terms[0] : { text: sequence(terms) };
  }
}
