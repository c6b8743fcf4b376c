/** Tells a real secret from what stands in its place in code, templates and documentation. */

const STAND_IN = [
  // Variables and template fields
  /\$\{|\$\(|\{\{|#\{|<%|\[REDACTED|^\$(env:)?[A-Z_][A-Z\d_]*$|^\$\d$|^\{\d*\}$|^%\w+%$|^%(\(\w+\))?[a-z]$/,
  /^(<.*>|\[.*\]|__\w+__|@\w+@|&lt;.*|\?)$/,
  /^(\$(env:)?|[@:])(?=[a-z_]*(pass|pw|token|key|cred|auth)|(\w+_)?secret)[a-z_]+$/i,
  /^\$([a-z]{1,2}\d|[a-z_]+\d_?(pass(word)?|pwd?))$/,
  // Blanked out
  /^([*x.•…#_-])\1*$/i,
  // The words of an example
  /^((my|the|some|new|example|test|random)[-_ ]?)?(pass(word|wd|phrase)?|pwd?|secret|token|key)([-_ ]?here)?$/i,
  /^((db|user|proxy)[-_]?pass(word|wd)?|mysecretpassword|your[a-z_-]*|([a-z]+[-_])*(api|access|auth)[-_]?(token|key))$/i,
  /^(change[-_]?(me|it)|example|test|foo|bar|baz|abc|xyz|(key_?)?1234?|null|none|true|false|undefined|x-oauth-basic|redacted|hidden|.{1,2})$/i,
];

export function isStandIn(value: string): boolean {
  const unescaped = value.replace(/%[\dA-F]{2}|\\u[\dA-F]{4}/g, "");
  return /^pass(word)?$/.test(unescaped) || STAND_IN.some((pattern) => pattern.test(value));
}

/** A call, an index or a member, such as `process.cwd()` or `config.db.pass`. */
export function isExpression(value: string): boolean {
  return /^(await |new )?[a-z_$][\w$]*((\.|->|::|\?\.)[a-z_$][\w$]*)*(\((.*\)|[a-z_]*)|\[(.*\])?)$/i.test(
    value,
  ) ||
    /^[a-z_$]+((\.|->|::|\?\.)[a-z_$]+)+$/i.test(value);
}

const kindOf = (character: string): number =>
  character >= "a" && character <= "z"
    ? 0
    : character >= "A" && character <= "Z"
    ? 1
    : character >= "0" && character <= "9"
    ? 2
    : 3;

/** Whether letters and digits alternate as they do in random text. In names and paths they form words. */
export function looksRandom(value: string): boolean {
  const sample = value.slice(0, 200);
  let changes = 0;
  for (let i = 1; i < sample.length; i++) {
    const [before, kind] = [kindOf(sample.charAt(i - 1)), kindOf(sample.charAt(i))];
    if (kind !== before && kind !== 3 && before !== 3 && !(before === 1 && kind === 0)) changes++;
  }
  if (new Set(sample).size < 6) return false;
  if (changes >= sample.length * (/\d/.test(sample) ? 0.2 : 0.25)) return true;
  // By chance they may alternate little, but then they still cannot be pronounced.
  const inWords = sample.match(/[A-Z]?[a-z]{3,}|(?<![a-z])[A-Z]{3,}(?![a-z])|[^A-Za-z\d]/g)
    ?.filter((word) => !/[^aeiouy]{5}|^[^aeiouy]{3,}$/i.test(word)).join("").length ?? 0;
  return changes >= sample.length * 0.08 && inWords < sample.length * 0.6;
}

/** Random beyond doubt, so that no programmer would have chosen it for a name. */
export function isScrambled(value: string): boolean {
  return value.length >= 8 && /\d[A-Za-z]/.test(value) && /[a-z][A-Z]/.test(value) && looksRandom(value) &&
    !/[a-z]{5}|pass|pwd|secret|token|key/i.test(value.replace(/[A-Z]/g, " $&"));
}
