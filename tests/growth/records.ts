/** The journal, the log and the set-up. */
import { type Scenario, scenario } from "./harness.ts";
import { prose, textOf, times } from "./inputs.ts";

const USUAL = { entries: 100, notes: 300, logLines: 1000, servers: 10, projects: 100 };

export const journal: Scenario = async (bench) => {
  const agent = await bench.ws.connect();
  const sentences = prose(200_000).split(/(?<=\.) /);
  let entries = 0;
  await bench.trials(async ({ ws, scale, use }) => {
    const add = () => ({
      content: `Meeting ${++entries}: ${sentences[entries]}`,
      tags: [`tag${entries % 30}`],
    });
    while (entries < USUAL.entries * scale) await agent.ok("journal_add", add());
    const note = (i: number) =>
      `- [2026-03-04 10:00] Note ${i}: ${sentences[i % 500].replaceAll("\n", " ")}\n`;
    ws.write("../.personal-mcp/data/inbox.md", times(USUAL.notes * scale, note).join(""));
    const id = Number(/\d+/.exec(await use("journal_add", add(), /saved/)));
    await use("note_quick", { content: "Water the ferns" }, /saved/);
    await use("journal_list", { limit: entries }, /Meeting/);
    await use("journal_list, by date", { until: "2026-03-04" }, /Note \d/);
    await use("journal_search", { query: "meetings 7" }, /Meeting \d*7/);
    await use("journal_search, a note", { query: "fern" }, /Water the ferns/);
    await use("journal_edit", { id, content: "Corrected" }, new RegExp(`${id}`));
    await use("journal_delete", { id }, new RegExp(`${id}`));
    await use("journal_stats", {}, /tag7/);
    await use("journal_export", {}, /Meeting 7:/);
  });
};

export const health = scenario(async ({ ws, scale, use, write, via }) => {
  await use("health_disk", { paths: times(3 * scale, (i) => write(`disks/${i}`, "")) }, /free_gb/);
  await use("health_processes", { top: 10 * scale }, /PID/);
  // The log covers other clients too.
  if (via === "http") return;
  const logged = (level: string, text: string) => `2025-01-01 10:00:00.000 [${level}] ${text}\n`;
  const log = times(USUAL.logLines * scale, (i) => logged("INFO ", `call ${i} took its time`));
  ws.write("../.personal-mcp/data/server.log", logged("CRITICAL", "the oldest line") + log.join(""));
  await use("mcp_log", { n: 100 * scale }, /99 took/);
  await use("mcp_log, one old line", { level: "CRITICAL" }, /the oldest line/);
});

export const setUp = scenario(async ({ ws, scale, command, write, path }) => {
  const named = (count: number, value: object) =>
    Object.fromEntries(times(count * scale, (i) => [`other${i}`, value]));
  const servers = named(USUAL.servers, { command: "other", args: ["--stdio"] });
  const projects = named(USUAL.projects, { history: times(20, (i) => ({ display: `Prompt ${i}` })) });
  const toml = Object.keys(servers).map((name) => `[mcp_servers.${name}]\ncommand = "other"\n\n`).join("");
  const files = {
    "claude-code": ws.write("../.claude.json", JSON.stringify({ projects, mcpServers: servers }, null, 2)),
    codex: ws.write("../.codex/config.toml", toml),
    opencode: ws.write("../.config/opencode/opencode.json", JSON.stringify({ mcp: servers }, null, 2)),
  };
  const clients = Object.keys(files);
  const installed = () => Object.values(files).filter((file) => textOf(file).includes("personal-mcp")).length;
  await command("install", ["install", ...clients, "--pre-approve"], () => installed() === clients.length);
  await command("doctor", ["doctor", ...clients], /opencode/);
  await command("uninstall", ["uninstall", ...clients], () => installed() === 0);
  const folders = times(3 * scale, (i) => (write(`${i}/a`, ""), path(`${i}`)));
  await command(
    "config add",
    ["config", "add", "root", ...folders],
    () => textOf(ws.configFile).includes(path()),
  );
  await command(
    "config remove",
    ["config", "remove", "root", ...folders],
    () => !textOf(ws.configFile).includes(path()),
  );
});
