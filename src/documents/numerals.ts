const ROMAN = Object.entries({
  m: 1000,
  cm: 900,
  d: 500,
  cd: 400,
  c: 100,
  xc: 90,
  l: 50,
  xl: 40,
  x: 10,
  ix: 9,
  v: 5,
  iv: 4,
  i: 1,
});

/** A list item's number, in a format as Word names it. */
export function numeral(number: number, format = "decimal"): string {
  if (format === "none") return "";
  if (format === "decimalZero") return String(number).padStart(2, "0");
  const [, letterCase, system] = /^(lower|upper)(Letter|Roman)$/.exec(format) ?? [];
  if (system === undefined || !(number >= 1 && number < 4000)) return String(number);
  const text = system === "Roman"
    ? roman(number)
    : String.fromCharCode(97 + (number - 1) % 26).repeat(Math.ceil(number / 26));
  return letterCase === "upper" ? text.toUpperCase() : text;
}

function roman(number: number): string {
  const [letters, worth] = ROMAN.find(([, worth]) => worth <= number) ?? [];
  return worth === undefined ? "" : letters + roman(number - worth);
}
