/** Tells the settings that a command may write in a repository's config from those that could start a program. */
import { Buffer } from "node:buffer";
import { wordsOf } from "../../base/text.ts";
import type { Git } from "../../git/git.ts";

export interface Setting {
  readonly key: string;
  /** A key with no value means true. */
  readonly value: string | undefined;
}

/** Sections of git and its extensions in which some key starts a program, or loads more config. */
const CAN_START = new Set(
  wordsOf(`alias attr browser bundle core credential delta diff difftool fetch filter fsmonitor
  gc gitflow gpg gui guitool help hook hooks http https imap include includeif init instaweb interactive lfs
  maintenance man merge mergetool pager protocol pull receive remote safe sendemail sequence submodule tar tig
  trace2 trailer transfer uploadarchive uploadpack url web`),
);
const HARMLESS = new RegExp(
  `^(${
    [
      "core\\.(repositoryformatversion|filemode|bare|logallrefupdates|ignorecase|precomposeunicode|symlinks)",
      "core\\.(autocrlf|eol|safecrlf|quotepath|abbrev|whitespace|commentchar|compression|longpaths|sparsecheckout\\w*)",
      "core\\.(untrackedcache|preloadindex|commitgraph|sharedrepository)",
      "remote\\.(pushdefault|.*\\.(fetch|push|tagopt|prune|prunetags|mirror|promisor|partialclonefilter|gh-resolved))",
      "submodule\\.(active|recurse|.*\\.(active|branch|ignore|shallow))",
      "diff\\.(renames|renamelimit|algorithm|colormoved|context|mnemonicprefix|noprefix)",
      "merge\\.(ff|conflictstyle|log|renames|autostash)|pull\\.(rebase|ff)|fetch\\.(prune|prunetags|parallel)",
      "gc\\.(auto|autodetach)|maintenance\\.auto|init\\.defaultbranch|http\\.postbuffer|gpg\\.format",
      "lfs\\.(repositoryformatversion|.*\\.access)",
    ].join("|")
  })$`,
  "s",
);
const NAMES_PROGRAM =
  /cmd|command|program|path|helper|exec|hook|pager|editor|tool|script|shell|template|driver/;

/** `isOwn` tells whether a path, from the config's folder, is in what the command may write anyway. */
export function isHarmless({ key, value = "true" }: Setting, isOwn: (path: string) => boolean): boolean {
  // `helper::address` and an unknown scheme start `git-remote-helper`.
  if (
    /^(remote\..*\.(push)?url|submodule\..*\.url|branch\..*\.(push)?remote|remote\.pushdefault)$/s.test(key)
  ) {
    return !/^(-|[\w+.-]+::|(?!(https?|ssh|git|file):)[\w+.-]+:\/\/)/.test(value);
  }
  if (/^submodule\..*\.update$/s.test(key)) return !value.startsWith("!");
  if (/^branch\..*\.mergeoptions$/s.test(key)) return /^--(no-)?ff(-only)?$/.test(value);
  if (key === "core.worktree") return isOwn(value);
  if (key.startsWith("alias.")) {
    return /^(status|log|diff|branch|checkout|switch|commit)( -{0,2}[a-z]+)*$/.test(value);
  }
  const [section = "", name = ""] = [key.split(".")[0], key.split(".").at(-1)];
  return HARMLESS.test(key) || (!CAN_START.has(section) && !NAMES_PROGRAM.test(name));
}

/** As git itself reads them, with each byte as one character. Undefined if it cannot. */
export async function settingsIn(bytes: Uint8Array, git: Git): Promise<Setting[] | undefined> {
  const command = ["config", "--file", "-", "--no-includes", "--list", "-z"];
  const { code, stdout } = await git.run("/", command, { stdin: bytes, discover: true });
  if (code !== 0) return undefined;
  return stdout.toString("latin1").split("\0").filter(Boolean).map((entry) => {
    const cut = entry.indexOf("\n");
    return cut < 0
      ? { key: entry, value: undefined }
      : { key: entry.slice(0, cut), value: entry.slice(cut + 1) };
  });
}

/** A config file with these settings, laid out as git does. */
export function configOf(settings: readonly Setting[]): Buffer {
  const escaped = (text: string) => text.replace(/["\\]/g, "\\$&").replaceAll("\n", "\\n");
  let [text, open] = ["", ""];
  for (const { key, value } of settings) {
    const [, section, subsection, name] = /^([^.]*)\.(?:(.*)\.)?([^.]*)$/s.exec(key) ?? [];
    const header = subsection === undefined ? `[${section}]\n` : `[${section} "${escaped(subsection)}"]\n`;
    const shown = value === undefined
      ? ""
      : /^ | $|[#;]|[^ -\xff]/.test(value)
      ? ` = "${escaped(value)}"`
      : ` = ${escaped(value)}`;
    text += `${header === open ? "" : header}\t${name}${shown}\n`;
    open = header;
  }
  return Buffer.from(text, "latin1");
}
