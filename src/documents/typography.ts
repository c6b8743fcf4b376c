const TYPED = new Map(
  Object.entries({
    "'": "‘’",
    '"': "“”„",
    "-": "‐‑–−\u00ad",
    " ": "\u00a0\u2007\u2009\u202f",
  }).flatMap(([typed, signs]) => [...signs].map((sign) => [sign, typed])),
);
const TYPOGRAPHIC = new RegExp(`[${[...TYPED.keys()].join("")}]`, "g");

/** With the quotes, hyphens and spaces of a keyboard. Every character keeps its position. */
export function asTyped(text: string): string {
  return text.replace(TYPOGRAPHIC, (sign) => TYPED.get(sign) ?? sign);
}
