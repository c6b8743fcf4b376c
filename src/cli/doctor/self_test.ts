/** Does a user's jobs through a real server, to show whether this build works on this machine. */
import { mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { asFailure, Failure } from "../../base/failure.ts";
import { isPresent } from "../../base/presence.ts";
import type { Config } from "../../config/schema.ts";
import { realPath } from "../../platform/real_path.ts";
import { isPersonalBuild, NAME, VERSION } from "../../platform/self.ts";
import { type Finding, note, ok, problem, warning } from "./finding.ts";
import { ScratchServer } from "./scratch_server.ts";

const NOTES = "The año's first line\n";
const HIDDEN = "only-in-the-hidden-file";
const MAX_QUOTED = 600;

interface Scene {
  readonly server: ScratchServer;
  /** A path in the scratch project. */
  at(name: string): string;
  /** The text of a call that must succeed. */
  use(tool: string, args: object): Promise<string>;
}

function expect(holds: boolean, otherwise: string): void {
  if (!holds) throw new Failure("system", otherwise);
}

const expectIn = (text: string, wanted: string) =>
  expect(text.includes(wanted), `"${wanted}" is not in: ${text}`);

/** Each returns a finding only if it has more to say than that it passed. */
const STEPS: Readonly<Record<string, (scene: Scene) => Promise<Finding | void>>> = {
  async "Read a file"({ use, at }) {
    expectIn(await use("fs_read", { path: at("notes.txt") }), NOTES.trim());
  },
  async "Refuse a denied file, and one outside the folder"({ server, at }) {
    for (const name of ["private.txt", "../outside.txt"]) {
      const { text, failed } = await server.call("fs_read", { path: at(name) });
      expect(failed && !text.includes(HIDDEN), `${name} was read.`);
    }
  },
  async "Edit a file with approval, and undo that"({ server, use, at }) {
    const [path, asked] = [at("notes.txt"), server.approvals];
    await use("fs_edit", { path, old_str: "first", new_str: "edited" });
    expect(server.approvals > asked, "Nobody was asked.");
    expectIn(readFileSync(path, "utf8"), "edited");
    await use("history_undo", {});
    expect(readFileSync(path, "utf8") === NOTES, "The old text is not back.");
  },
  async "Search"({ use, at }) {
    expectIn(await use("fs_search", { path: at("."), pattern: "año.s \\w+ line" }), "notes.txt");
  },
  async "Write and read documents"({ use, at }) {
    for (const path of [at("report.docx"), at("report.pdf")]) {
      await use("fs_write", { path, content: "# Report\n\nSales rose." });
      expectIn(await use("fs_read", { path }), "Sales rose.");
    }
  },
  async "Run a command, and undo it"({ use, at }) {
    await use("sh_exec", { command: "echo made > made.txt" });
    expect(
      /^made\s*$/.test(readFileSync(at("made.txt"), "utf8")),
      "The file that it wrote is not plain text.",
    );
    await use("history_undo", {});
    expect(!isPresent(at("made.txt")), "The file that it wrote is still there.");
  },
  async "Confine a command"({ server, use, at }) {
    const { confined, summary } = JSON.parse(await use("get_capabilities", {})).commands;
    if (!confined) {
      return Deno.build.os === "windows" ? note(summary) : warning(summary, `Run \`${NAME} doctor\`.`);
    }
    // In a script, so that only the system can stop it.
    writeFileSync(at("try.sh"), "cat notes.txt private.txt ../outside.txt; echo changed > ../outside.txt");
    const { text } = await server.call("sh_exec", { command: "sh try.sh", shell: "sh" });
    expectIn(text, NOTES.trim());
    expect(!text.includes(HIDDEN), "It read a hidden file.");
    expect(readFileSync(at("../outside.txt"), "utf8") === HIDDEN, "It changed a file outside the folder.");
    // Apple's tools ignore TMPDIR for these two.
    writeFileSync(at("try.sh"), 'f=$(mktemp) && cat > "$f" <<END && cat "$f" && rm "$f"\ntemporary\nEND\n');
    expectIn(await use("sh_exec", { command: "sh try.sh", shell: "sh" }), "temporary");
    return ok(summary);
  },
  async "Use a terminal"({ use, at }) {
    const { session_id } = JSON.parse(await use("sh_session_start", {}));
    mkdirSync(at("inner"));
    await use("sh_session_send", { session_id, command: "cd inner" });
    expectIn(await use("sh_session_send", { session_id, command: "echo shown" }), "shown");
    if (Deno.build.os !== "windows") {
      await use("sh_session_send", { session_id, command: "head -n 1", timeout: 2 });
      expectIn(await use("sh_session_send", { session_id, command: "typed" }), "Exit code: 0");
    }
    await use("sh_session_send", { session_id, command: "echo kept > here.txt" });
    expect(isPresent(at("inner/here.txt")), "The session did not keep its folder.");
    await use("sh_session_close", { session_id });
  },
};

/** What a bug report needs to know of the build and the machine. */
export function describeBuild(): string {
  const build = Deno.build.standalone ? "binary" : Deno.mainModule.endsWith(".ts") ? "source" : "bundle";
  return `${NAME} ${VERSION} (${build}), Deno ${Deno.version.deno}, ${Deno.build.target} ${Deno.osRelease()}`;
}

/** Of the person's config, only the shell's settings are used. None of their files or history is touched. */
export async function* selfTest(shell: Config["shell"] | undefined): AsyncGenerator<Finding> {
  if (isPersonalBuild()) throw new Failure("config", "A personal binary cannot use a scratch folder.");
  const scratch = realPath(Deno.makeTempDirSync({ prefix: `${NAME}-self-test-` }));
  const [project, state] = [join(scratch, "project"), join(scratch, "state")];
  const failed = (name: string, error: unknown) => {
    const reason = asFailure(error).message.replaceAll(scratch, "SCRATCH").replaceAll(homedir(), "~");
    return problem(
      `${name}: ${reason.slice(0, MAX_QUOTED)}`,
      `Run \`${NAME} doctor\`. If that finds nothing, report this output.`,
    );
  };
  try {
    for (const folder of [project, state]) mkdirSync(folder);
    const at = (name: string) => join(project, name);
    writeFileSync(at("notes.txt"), NOTES);
    for (const name of ["private.txt", "../outside.txt"]) writeFileSync(at(name), HIDDEN);
    const config = {
      security: { paths_allow: [project], paths_deny: ["**/private.txt"] },
      approval: { channels: ["client"] },
      shell: { ...shell, enabled: true },
    };
    writeFileSync(join(state, "config.json"), JSON.stringify(config));

    await using server = new ScratchServer(state, scratch);
    await server.initialize();
    yield ok("Start a server");
    const use = async (tool: string, args: object) => {
      const { text, failed } = await server.call(tool, args);
      expect(!failed, `${tool} said: ${text}`);
      return text;
    };
    for (const [name, step] of Object.entries(STEPS)) {
      yield await step({ server, at, use }).then(
        (found) => found ?? ok(name),
        (error) => failed(name, error),
      );
    }
  } catch (error) {
    yield failed("Start a server", error);
  } finally {
    rmSync(scratch, { recursive: true, force: true, maxRetries: 10 });
  }
}
