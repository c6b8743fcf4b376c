/**
 * bubblewrap reads the whole mount table for each mount, so its time grows with the square of their number. Many
 * masks are therefore mounted by a script inside it. That takes a user namespace of its own, from which the
 * processes of bubblewrap, whose mounts lack the masks, are closed.
 */
import { dirname, join } from "node:path";
import { sha256 } from "../../base/digest.ts";
import { Failure } from "../../base/failure.ts";
import { writeOwnFile } from "../../base/own_files.ts";
import { isPresent } from "../../base/presence.ts";
import { grouped } from "../../base/wording.ts";
import { bytesOfPath } from "./odd_names.ts";
import { type Access, nearestAbove, type View } from "./view.ts";

export const MANY_MASKS = 48;
/** bubblewrap takes 9,000 arguments, and needs up to six for a path. */
const MAX_MOUNTS = 1400;
/** The kernel allows 100,000 mounts in a namespace. */
const MAX_SCRIPTED = 50_000;
const CALLS = { x86_64: "272, 165, 157", aarch64: "97, 40, 167" };
const LETTERS: Partial<Record<Access, string>> = { "hidden-file": "f", "hidden-folder": "d", empty: "e" };

/** A bind mount is read-only like its source. With the bounding set empty, even root has no privileges after `exec`. */
const SCRIPT = `my ($unshare, $mount, $prctl) = (${CALLS[Deno.build.arch]});
my ($list, $file) = splice(@ARGV, 0, 2);
my ($uid, $gid) = ($>, $) + 0);
sub fail { die "bwrap: $_[0]: $!\n" }
sub put { open(my $to, ">", "/proc/self/$_[0]") or fail($_[0]); print $to $_[1]; close($to) or fail($_[0]) }
sub mount { my @given = @_; syscall($mount, @given) == 0 or fail($given[1]) }
syscall($unshare, 0x10020000) == 0 or fail("unshare");
put("setgroups", "deny"); put("uid_map", "$uid $uid 1"); put("gid_map", "$gid $gid 1");
open(my $from, "<", $list) or fail($list);
$/ = chr(0);
while (<$from>) {
  chomp; my $kind = substr($_, 0, 1, "");
  $kind eq "f" ? mount($file, $_, 0, 0x1000, 0) : mount("tmpfs", $_, "tmpfs", 7, $kind eq "d" ? "mode=0" : "mode=755");
}
close($from);
for (my $cap = 0; syscall($prctl, 23, $cap, 0, 0, 0) >= 0; $cap++) { syscall($prctl, 24, $cap, 0, 0, 0) == 0 or fail("prctl") }
exec { $ARGV[0] } @ARGV or fail($ARGV[0]);`;

export interface Masking {
  /** More options for bubblewrap, and the program to start the command with. */
  readonly options: readonly string[];
  readonly inside: readonly string[];
  /** What is left for bubblewrap. */
  readonly view: View;
}

function tooMany(limit: number): Failure {
  return new Failure(
    "limit",
    `Confinement would have to hide more than ${
      grouped(limit)
    } files in the allowed folders. The person can ` +
      "deny their folders as a whole in security.paths_deny, or allow smaller folders.",
  );
}

export function hasManyMasks({ paths }: View): boolean {
  return paths.entries().filter(([, access]) => LETTERS[access])
    .some(([path], before) => before >= MANY_MASKS || !path.isWellFormed());
}

/** `folder` takes the list of masks. */
export function maskedByScript(view: View, folder: string): Masking {
  const outerOf = (path: string) => nearestAbove(path, (folder) => view.paths.has(folder));
  const holders = new Set([...view.paths.keys()].map(outerOf));
  const paths = new Map(view.paths);
  const lines: string[] = [];
  for (const [path, access] of view.paths) {
    const outer = outerOf(path) ?? "";
    const isShown = /^(read|write)$/.test(view.paths.get(outer) ?? "") && !view.sources?.has(outer);
    if (!LETTERS[access] || !isShown || holders.has(path)) continue;
    lines.push(`${LETTERS[access]}${path}\0`);
    paths.delete(path);
  }
  if (lines.length > MAX_SCRIPTED) throw tooMany(MAX_SCRIPTED);
  const content = bytesOfPath(lines.join(""));
  const list = join(folder, sha256(content));
  if (!isPresent(list)) writeOwnFile(list, content);
  const standIn = join(folder, "hidden");
  return {
    // Mapping root into a new namespace takes this one.
    options: Deno.uid() === 0 ? ["--cap-add", "CAP_SETFCAP"] : [],
    inside: ["/usr/bin/perl", "-e", SCRIPT, "--", list, standIn],
    view: spellable({ ...view, paths: paths.set(list, "read").set(standIn, "hidden-file") }),
  };
}

/** The view as bubblewrap's arguments can give it: around a name that is not UTF-8, the whole folder is hidden. */
export function spellable(view: View): View {
  const paths = new Map<string, Access>();
  for (let [path, access] of view.paths) {
    while (!path.isWellFormed()) [path, access] = [dirname(path), "hidden-folder"];
    paths.set(path, access);
  }
  if (paths.size > MAX_MOUNTS) throw tooMany(MAX_MOUNTS);
  return { ...view, paths };
}
