import { Buffer } from "node:buffer";
import { join } from "node:path";
import * as z from "zod";
import { Failure } from "../../base/failure.ts";
import { byteSize } from "../../base/wording.ts";
import { planFileChange } from "../../changes/file_change.ts";
import type { Call } from "../../gate/call.ts";
import { Effect } from "../../gate/effect.ts";
import { reads, writes } from "../../gate/path_effects.ts";
import { defineTool, type Plan } from "../../gate/tool.ts";
import { isPublicPem, MAX_PEM_BYTES } from "../../policy/certificates.ts";
import type { CheckedPath } from "../../policy/paths.ts";
import { RemotePaths } from "../../policy/remote_paths.ts";
import {
  PIECE_BYTES,
  type RemoteEntry,
  type RemoteFiles,
  versionOf,
  withRemoteFiles,
} from "./remote_files.ts";
import { reaches, type Session } from "./sessions.ts";

const STAGED = "download";

interface RemoteFile extends RemoteEntry {
  readonly session: Session;
  /** `host:path`. */
  readonly name: string;
  /** The rule that hides it unless it holds only certificates. */
  readonly pemRule: string | undefined;
}

const hidden = (name: string, rule: string): Failure =>
  new Failure("refused", `Access denied: ${name}: it is hidden as a secret (${rule}).`);

/** The file's bytes, if they are only certificates. Another file is refused if `pemRule` hides it. */
async function certificatesIn(remote: RemoteFile): Promise<Buffer | undefined> {
  const pieces: Buffer[] = [];
  let size = 0;
  await withRemoteFiles(remote.session, `read ${remote.name}`, async (files) => {
    for await (const piece of files.read(remote)) {
      if ((size += piece.length) > MAX_PEM_BYTES) break;
      pieces.push(piece);
    }
  });
  const bytes = Buffer.concat(pieces);
  if (size <= MAX_PEM_BYTES && isPublicPem(bytes.toString())) return bytes;
  if (remote.pemRule !== undefined) throw hidden(remote.name, remote.pemRule);
}

/** A regular file on the host, or the place for one. Secrets are hidden by the typed path and by the real one. */
function remoteFile(sessionId: string, typed: string): Effect<RemoteFile> {
  return new Effect("remote", async (call) => {
    const session = await reaches(sessionId).check(call);
    const name = `${session.to.host}:${typed}`;
    const paths = new RemotePaths(call.paths.rules);
    const refuseHidden = (path: string) => {
      const rule = paths.forCertificates().hidingRule(path);
      if (rule !== undefined) throw hidden(name, rule);
    };
    if (/^$|\/$|\0/.test(typed)) {
      throw new Failure("input", "remote_path must be the path of a file, with its name.");
    }
    refuseHidden(typed);
    const entry = await withRemoteFiles(session, `reach ${name}`, (files) => files.locate(typed));
    refuseHidden(entry.path);
    if (entry.stats?.isFile() === false) {
      throw new Failure("input", `${name} is not a regular file. Give a file's path.`);
    }
    const pemRule = paths.hidingRule(typed) ?? paths.hidingRule(entry.path);
    return { ...entry, session, name: `${session.to.host}:${entry.path}`, pemRule };
  });
}

function requireFits(name: string, size: number, { config }: Call): void {
  const limit = config.ssh.max_transfer_bytes;
  if (size > limit) {
    throw new Failure("limit", `${name} is larger than ${byteSize(limit)} (ssh.max_transfer_bytes).`);
  }
}

async function planDownload(remote: RemoteFile, path: CheckedPath<"write">, call: Call): Promise<Plan> {
  const { session, name, stats } = remote;
  if (stats === undefined) throw new Failure("input", `${name} does not exist.`);
  requireFits(name, stats.size, call);
  const total = byteSize(stats.size);
  // The bytes that were judged are the ones to write, whatever the file holds by then.
  const certificates = remote.pemRule !== undefined || call.paths.needsCertificate(path)
    ? await certificatesIn(remote)
    : undefined;
  let received = 0;
  async function* pieces(files: RemoteFiles): AsyncGenerator<Uint8Array> {
    received = 0;
    for await (const piece of certificates ? [certificates] : files.read(remote)) {
      call.signal.throwIfAborted();
      requireFits(name, received += piece.length, call);
      yield piece;
      call.progress(`${byteSize(received)} of ${total}`);
    }
    if (await files.hasChanged(remote)) call.note(`${name} was written to while it was being copied.`);
  }
  return planFileChange(call, {
    title: `Download ${name} to ${path}`,
    steps: [{ op: "place", path, staged: STAGED, isCertificate: certificates !== undefined }],
    details: [`${total} from ${session.to.label}`],
    // Not its size or time, or a log that is being written could never be approved.
    basis: `${session.to.id} ${remote.path}`,
    stage: (folder) =>
      withRemoteFiles(
        session,
        `download ${name}`,
        (files) =>
          Deno.writeFile(join(folder, STAGED), ReadableStream.from(pieces(files)), {
            mode: stats.mode & 0o777 | 0o600,
          }),
      ),
    report: () => `Downloaded ${name} to ${path} (${byteSize(received)})`,
  });
}

async function planUpload(remote: RemoteFile, path: CheckedPath, call: Call): Promise<Plan> {
  const { session, name, stats } = remote;
  const source = await call.job("transfer.describe", { path });
  requireFits(path, source.size, call);
  if (remote.pemRule !== undefined) {
    if (!call.paths.holdsCertificates(path)) throw hidden(name, remote.pemRule);
    if (stats?.size) await certificatesIn(remote);
  }
  async function* pieces(): AsyncGenerator<Uint8Array> {
    for (let start = 0; start < source.size;) {
      const piece = await call.job("transfer.piece", { source, start, end: start + PIECE_BYTES });
      yield piece;
      call.progress(`${byteSize(start += piece.length)} of ${byteSize(source.size)}`);
    }
  }
  return {
    preview: {
      title: `Upload ${path} to ${name}`,
      details: [`${byteSize(source.size)} to ${session.to.label}`],
      warnings: [
        stats
          ? `It replaces the file there (${byteSize(stats.size)}). This cannot be undone.`
          : "This cannot be undone.",
        ...new RemotePaths(call.paths.rules).runsLater(remote.path)
          ? ["That file runs later by itself."]
          : [],
      ],
    },
    approval: {
      operation: "remote",
      resources: [path, `${session.to.id}:${remote.path}`],
      basis: `${source.version} ${versionOf(stats)}`,
    },
    async apply() {
      const mode = (source.mode ?? 0o644) & 0o777;
      await withRemoteFiles(session, `upload to ${name}`, (files) => files.write(remote, pieces(), mode));
      return `Uploaded ${path} to ${name} (${byteSize(source.size)})`;
    },
  };
}

export const sshTransfer = defineTool({
  name: "ssh_transfer",
  description:
    "Copy one file to or from a connected SSH host, without its content passing through the conversation.",
  manual:
    "Both paths name a file. A download is a local write, and can be undone. An upload is approved each " +
    "time, and cannot. Either appears whole or not at all. Secret files are refused on both sides.",
  impact: "change",
  openWorld: true,
  input: {
    session_id: z.string(),
    direction: z.enum(["upload", "download"]),
    local_path: z.string(),
    remote_path: z.string(),
  },
  effects: ({ session_id, direction, local_path, remote_path }) => ({
    ...direction === "upload" ? { source: reads(local_path) } : { destination: writes(local_path) },
    remote: remoteFile(session_id, remote_path),
  }),
  plan: ({ remote, ...local }, _, call) =>
    "destination" in local
      ? planDownload(remote, local.destination, call)
      : planUpload(remote, local.source, call),
});
