import { existsSync } from "node:fs";
import { userInfo } from "node:os";
import { join } from "node:path";
import { eventually, findProgram, run, testWith } from "../../support/programs.ts";
import type { Workspace } from "../../support/workspace.ts";

export const USER = userInfo().username;

const SFTP_SERVERS = ["lib/openssh", "libexec", "libexec/openssh", "lib/ssh"].map((folder) =>
  `/usr/${folder}/sftp-server`
);

export function sshTest(name: string, fn: (t: Deno.TestContext) => unknown) {
  if (Deno.build.os === "windows") Deno.test({ name: `${name} (needs a POSIX sshd)`, ignore: true, fn() {} });
  else testWith(["sshd", "ssh", "ssh-keygen", "ssh-agent"], name, fn);
}

/** Makes a key pair and returns the public key as "type base64". */
export function keygen(file: string, { type = "ed25519", passphrase = "", more = [] } = {}) {
  const size = type === "rsa" ? ["-b", "2048"] : [];
  run("ssh-keygen", ["-q", "-t", type, ...size, ...more, "-a", "1", "-N", passphrase, "-C", "", "-f", file]);
  return Deno.readTextFileSync(`${file}.pub`).trim();
}

/**
 * A real OpenSSH server on loopback, with a scratch home. Each connection gets an `sshd -i` of its own, so the
 * port is free of races, and the test can count, cut or freeze connections.
 */
export class Sshd {
  folder = Deno.realPathSync(Deno.makeTempDirSync({ prefix: "pmcp-sshd-" }));
  home = join(this.folder, "home");
  listener = Deno.listen({ hostname: "127.0.0.1", port: 0 });
  port = this.listener.addr.port;
  knownAs = `[127.0.0.1]:${this.port}`;
  keys = Object.fromEntries(
    ["ed25519", "ecdsa"].map((type) => [type, keygen(join(this.folder, type), { type })]),
  );
  accepted = 0;
  /** While set, nothing that the server says gets through. */
  frozen = false;
  open = new Set<Deno.Conn>();
  #served: Promise<unknown>[] = [];

  constructor(...authorized: string[]) {
    Deno.mkdirSync(this.home);
    // Run as root, sshd insists on this folder, which only its service unit creates.
    if (Deno.uid() === 0) Deno.mkdirSync("/run/sshd", { recursive: true });
    Deno.writeTextFileSync(join(this.folder, "authorized"), authorized.join("\n"));
    Deno.writeTextFileSync(
      join(this.folder, "config"),
      [
        ...Object.keys(this.keys).map((type) => `HostKey ${join(this.folder, type)}`),
        `AuthorizedKeysFile ${join(this.folder, "authorized")}`,
        "StrictModes no",
        "UsePAM no",
        "PasswordAuthentication no",
        "PermitUserRC no",
        "PermitOpen 127.0.0.1:*",
        `SetEnv HOME=${this.home}`,
        // sshd starts a command in the home of the real account, whatever HOME says.
        'ForceCommand cd && eval "$SSH_ORIGINAL_COMMAND"',
        `Subsystem sftp ${SFTP_SERVERS.find((path) => existsSync(path))}`,
      ].join("\n"),
    );
    this.#served.push(this.#accept());
  }

  /** A block for an SSH config. */
  stanza(names: string, ...lines: string[]) {
    return [`Host ${names}`, "HostName 127.0.0.1", `Port ${this.port}`, ...lines, ""].join("\n  ").trimEnd() +
      "\n";
  }

  knownLine(type = "ed25519") {
    return `${this.knownAs} ${this.keys[type]}\n`;
  }

  fingerprint() {
    return run("ssh-keygen", ["-l", "-f", join(this.folder, "ed25519.pub")]).split(" ")[1];
  }

  /** The command that serves one connection on its standard input and output. */
  get command() {
    return [findProgram("sshd"), "-i", "-e", "-f", join(this.folder, "config")];
  }

  cut() {
    for (const connection of this.open) this.#close(connection);
  }

  #close(connection: Deno.Conn) {
    if (this.open.delete(connection)) connection.close();
  }

  async #accept() {
    for await (const connection of this.listener) {
      this.accepted++;
      this.open.add(connection);
      connection.setNoDelay(true);
      const [program, ...args] = this.command;
      const child = new Deno.Command(program, { args, stdin: "piped", stdout: "piped", stderr: "null" })
        .spawn();
      this.#served.push(this.#relay(connection, child));
    }
  }

  async #relay(connection: Deno.Conn, child: Deno.ChildProcess) {
    const inward = async () => {
      const writer = child.stdin.getWriter();
      try {
        const buffer = new Uint8Array(65536);
        for (let n; (n = await connection.read(buffer)) !== null;) await writer.write(buffer.slice(0, n));
      } finally {
        await writer.close();
      }
    };
    const outward = async () => {
      for await (let chunk of child.stdout) {
        while (!this.frozen && chunk.length > 0) chunk = chunk.subarray(await connection.write(chunk));
      }
    };
    await Promise.allSettled([inward(), outward().finally(() => this.#close(connection)), child.status]);
  }

  async [Symbol.asyncDispose]() {
    this.listener.close();
    this.cut();
    await Promise.all(this.#served);
    await Deno.remove(this.folder, { recursive: true });
  }
}

/** Gives a workspace's person the usual key, and returns its public half. */
export function defaultKey(ws: Workspace) {
  Deno.mkdirSync(join(ws.home, ".ssh"), { recursive: true });
  return keygen(join(ws.home, ".ssh", "id_ed25519"));
}

/** Makes `sshd` the known host "box" of a workspace. */
export function introduce(ws: Workspace, sshd: Sshd, ...lines: string[]) {
  ws.write("../.ssh/config", sshd.stanza("box", ...lines));
  ws.write("../.ssh/known_hosts", sshd.knownLine());
}

export async function startAgent(socket: string) {
  const child = new Deno.Command("ssh-agent", { args: ["-D", "-a", socket], stdout: "null" }).spawn();
  await eventually(() => Deno.lstat(socket).catch(() => false));
  return {
    add: (file: string) => run("ssh-add", ["-q", file], { env: { SSH_AUTH_SOCK: socket } }),
    async [Symbol.asyncDispose]() {
      child.kill();
      await child.status;
    },
  };
}
