/** Looking at and ending processes. Deno keeps `/proc` closed, so this asks the system's own programs. */
import { win32 } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { OS } from "./host.ts";
import { outputOf } from "./programs.ts";

/** `ps` counts in whole seconds, and a record is made just after the start. */
const START_TOLERANCE_MS = 3000;
/** How long processes get to remove their lock files and close their data before they are killed. */
const GRACE_MS = 2000;
const PS_ENV = { PATH: "/usr/bin:/bin:/run/current-system/sw/bin", LC_ALL: "C" };

export interface ProcessInfo {
  readonly pid: number;
  readonly parent: number;
  readonly group: number;
  /** The first letter of `ps`'s state: R is running, S is asleep. */
  readonly state: string;
  /** The kernel's name for what it sleeps on, where the OS tells. */
  readonly waitsOn: string;
  readonly name: string;
}

const inSystem32 = (...names: string[]): string =>
  win32.join(Deno.env.get("SystemRoot") ?? "C:\\Windows", "System32", ...names);

async function ps(...args: string[]): Promise<string[][]> {
  const printed = await outputOf("ps", args, { env: PS_ENV }) ?? "";
  return printed.split("\n").filter(Boolean).map((line) => line.trim().split(/ +/));
}

/** A process that leads its group, with that group and all their descendants. Empty on Windows. */
export async function processTree(leader: number): Promise<ProcessInfo[]> {
  if (OS === "windows") return [];
  const columns = ["pid", "ppid", "pgid", "stat", OS === "linux" ? "wchan:32" : "wchan", "comm"];
  const all = (await ps("-A", ...columns.flatMap((name) => ["-o", `${name}=`])))
    .map(([pid, parent, group, state = "", waitsOn = "", name = ""]) => (
      {
        pid: Number(pid),
        parent: Number(parent),
        group: Number(group),
        state: state.charAt(0),
        waitsOn,
        name,
      }
    ));
  const children = Map.groupBy(all, ({ parent }) => parent);
  const tree = new Set(all.filter(({ pid, group }) => pid === leader || group === leader));
  for (const { pid } of tree) children.get(pid)?.forEach((child) => tree.add(child));
  return [...tree];
}

function kill(pid: number, signal: Deno.Signal): void {
  try {
    Deno.kill(pid, signal);
  } catch (error) {
    // Any other error means that it has ended already.
    if (!(error instanceof Deno.errors.NotCapable) || OS === "windows") return;
    // A personal binary may run only the programs that it names, and Deno then lets it send no signal.
    const args = ["-c", `kill -s ${signal.slice(3)} -- ${pid}`];
    new Deno.Command("/bin/sh", { args, clearEnv: true }).outputSync();
  }
}

/** Ends what is left in the process group of a leader that has just exited. */
export function endGroup(leader: number): void {
  if (OS !== "windows") kill(-leader, "SIGKILL");
}

/** Lists a tree after stopping it, so that it cannot grow or lose its links meanwhile. */
async function stoppedTree(leader: number): Promise<ProcessInfo[]> {
  for (const id of [-leader, leader]) kill(id, "SIGSTOP");
  const tree = await processTree(leader);
  // With --new-session, the group is led by the bubblewrap inside.
  const inner = tree.filter(({ name, pid, group }) => name === "bwrap" && pid === group && pid !== leader);
  for (const { group } of inner) kill(-group, "SIGSTOP");
  return inner.length > 0 ? await processTree(leader) : tree;
}

/** Ends a process and all that it started. On POSIX it should lead a group, or be bubblewrap. */
export async function endTree(leader: number): Promise<void> {
  if (!(leader > 1)) throw new RangeError(`${leader} is not the id of a child process.`);
  if (OS === "windows") {
    await outputOf(inSystem32("taskkill.exe"), ["/PID", String(leader), "/T", "/F"]);
    return kill(leader, "SIGKILL");
  }
  // bubblewrap stays stopped, since its exit would kill at once all that is inside it.
  let left = (await stoppedTree(leader)).filter(({ name }) => name !== "bwrap").map(({ pid }) => pid);
  for (const signal of ["SIGTERM", "SIGCONT"] as const) for (const pid of left) kill(pid, signal);
  for (const deadline = Date.now() + GRACE_MS; left.length > 0 && Date.now() < deadline;) {
    await delay(20);
    const rows = await ps("-o", "pid=", "-o", "stat=", "-p", left.join());
    left = rows.filter(([, state]) => !state?.startsWith("Z")).map(([pid]) => Number(pid));
  }
  const tree = await stoppedTree(leader);
  endGroup(leader);
  for (const pid of [leader, ...left, ...tree.map((each) => each.pid)]) kill(pid, "SIGKILL");
}

async function startTime(pid: number): Promise<number | undefined> {
  if (OS === "windows") {
    const script =
      `([DateTimeOffset](Get-Process -Id ${pid} -ErrorAction Stop).StartTime).ToUnixTimeMilliseconds()`;
    const powershell = inSystem32("WindowsPowerShell", "v1.0", "powershell.exe");
    return Number(await outputOf(powershell, ["-NoProfile", "-NonInteractive", "-Command", script])) ||
      undefined;
  }
  const [state, elapsed] = (await ps("-o", "stat=", "-o", "etime=", "-p", String(pid)))[0] ?? [];
  if (elapsed === undefined || state?.startsWith("Z")) return undefined;
  const [seconds = 0, minutes = 0, hours = 0, days = 0] = elapsed.split(/[-:]/).map(Number).reverse();
  return Date.now() - (((days * 24 + hours) * 60 + minutes) * 60 + seconds) * 1000;
}

/** Whether `pid` is still the process that started at that time, rather than a later one with its number. */
export async function isStillRunning(pid: number, startedAt: number): Promise<boolean> {
  const actual = Number.isInteger(pid) && pid > 1 ? await startTime(pid) : undefined;
  return actual !== undefined && Math.abs(actual - startedAt) <= START_TOLERANCE_MS;
}
