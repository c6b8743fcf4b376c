/** Reads a Seatbelt profile and decides as Seatbelt does, for the forms that ours and sandbox-runtime's use. */

function parse(text) {
  const stack = [[]];
  for (const [token] of text.matchAll(/;.*|#"[^"]*"|"(?:\\.|[^"\\])*"|[()]|[^\s()]+/g)) {
    if (token === "(") stack.push([]);
    else if (token === ")") stack.at(-2).push(stack.pop());
    else if (token[0] === "#") stack.at(-1).push(token.slice(2, -1));
    else if (token[0] !== ";") stack.at(-1).push(token[0] === '"' ? JSON.parse(token) : token);
  }
  if (stack.length !== 1) throw new Error("The profile's parentheses do not match.");
  return stack[0];
}

/** `subject` has a `path`, and any of the other filters' values under their names. */
function matches([name, ...values], subject, parameters) {
  const each = (filter) => matches(filter, subject, parameters);
  const value = values[0]?.[0] === "param" ? parameters[values[0][1]] : values[0];
  if (value === undefined) throw new Error(`${name} has no value.`);
  switch (name) {
    case "require-all":
      return values.every(each);
    case "require-not":
      return !each(value);
    case "literal":
      return subject.path === value;
    case "subpath":
      return subject.path !== undefined && `${subject.path}/`.startsWith(value === "/" ? "/" : `${value}/`);
    case "regex":
      return new RegExp(value).test(subject.path ?? "");
    case "local":
    case "remote":
      return value === "ip"
        ? subject.host && [subject.host, "*"].includes(values[1].split(":")[0])
        : each(values[1]);
    case "sysctl-name-prefix":
      return subject["sysctl-name"]?.startsWith(value);
    default:
      return subject[name] === value;
  }
}

/** Takes the arguments of sandbox-exec. The rules for an operation come before its wildcard's, in any order. */
export function decider(args) {
  const options = args.slice(0, args.indexOf("--"));
  const parameters = Object.fromEntries(options.flatMap((arg) => {
    const [, name, value] = /^-D(\w+)=(.*)$/s.exec(arg) ?? [];
    return name ? [[name, value]] : [];
  }));
  const rules = parse(args[args.indexOf("-p") + 1]).filter(([verb]) => verb !== "version").map((
    [verb, ...rest],
  ) => ({
    verb,
    operations: rest.filter((part) => typeof part === "string"),
    filters: rest.filter((part) => Array.isArray(part) && part[0] !== "with"),
  }));
  return (operation, subject = {}) => {
    const wildcard = /^(file-read|file-write|process-info|network)/.exec(operation)?.[0];
    for (const name of [operation, `${wildcard}*`, "default"]) {
      const rule = rules.findLast(({ operations, filters }) =>
        operations.includes(name) &&
        (filters.length === 0 || filters.some((filter) => matches(filter, subject, parameters)))
      );
      if (rule) return rule.verb === "allow";
    }
    throw new Error("The profile has no default.");
  };
}
