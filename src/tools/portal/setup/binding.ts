/** Binding a folder to a portal: the same steps for the form and for the tool. */
import { Failure } from "../../../base/failure.ts";
import { writePrivateFiles } from "../../../changes/private_files.ts";
import type { Call } from "../../../gate/call.ts";
import { writes } from "../../../gate/path_effects.ts";
import type { Server } from "../../../gate/server.ts";
import { noteBound, whoUses } from "../connection/bound_folders.ts";
import { Connections, Portal } from "../connection/portal.ts";
import { type ProjectFile, projectPath, readProject } from "../connection/project.ts";
import type { Credentials } from "../connection/setup.ts";
import { confirm, isTracked } from "../connection/trust.ts";
import { Mirror } from "../history/mirror.ts";
import { kindOf, labelOf } from "../records/kinds.ts";
import { asRecord } from "../records/reading.ts";

/** The folder to set up: the one named, or else the one that this server works in. */
export async function projectFolder(call: Call, named: string | undefined): Promise<string> {
  const folder = named ?? call.server.service(Connections).workingFolder(call);
  if (folder === undefined) {
    throw new Failure("input", "Name the project's folder, which must be an allowed one.");
  }
  const checked = await call.check(writes(folder));
  const [type] = await call.job("read.types", { paths: [checked] });
  if (type !== "directory") throw new Failure("input", `${folder} is not a folder.`);
  return checked;
}

/** A .gitignore does nothing for a file that is tracked already. */
export async function requireUntracked(server: Server, folder: string): Promise<void> {
  const path = projectPath(folder);
  if (!await isTracked(server, path)) return;
  throw new Failure(
    "refused",
    `Git tracks ${path}, so a key in it would be committed. Remove it with git rm first.`,
  );
}

/** Tries the history's folder, remote and token, since a push that fails later is only reported. */
async function checkHistory(call: Call, folder: string, file: ProjectFile): Promise<void> {
  const { dir, push, remote, remote_url, token } = file.vc ?? {};
  if (token && !dir && !remote && !remote_url) {
    throw new Failure("input", "Give the history's remote too, or leave out its token.");
  }
  const pushes = Boolean(push || remote_url);
  if (!pushes && !dir) return;
  const draft = { folder, path: projectPath(folder), file: { ...file, vc: { ...file.vc, push: pushes } } };
  await (await Mirror.open(new Portal(call, draft))).checkRemote();
}

/** Saves `file` with these credentials, once the portal and the history's remote have accepted them. Returns a sentence. */
export async function bind(
  call: Call,
  folder: string,
  credentials: Credentials,
  file: ProjectFile,
): Promise<string> {
  const { server } = call;
  await requireUntracked(server, folder);
  const { origin: url, apiKey, userId } = credentials;
  const connections = server.service(Connections);
  const user = kindOf("user");
  // A login may answer a wrong key with a redirect, so only a call that needs the session proves the key.
  const me = asRecord(
    user,
    await connections.client(credentials).send({ method: "GET", path: "/auth/me", sending: "read" }),
  );
  const bound = { ...file, portal: { ...file.portal, url, apiKey, userId }, binding: { url } };
  await checkHistory(call, folder, bound);
  // The .gitignore comes first, so that git never sees the key.
  const files = new Map([[".zuar-portal/.gitignore", "*\n"], [
    projectPath(""),
    `${JSON.stringify(bound, null, 2)}\n`,
  ]]);
  await writePrivateFiles(call, folder, files);
  const saved = readProject(folder);
  if (saved) confirm(server, saved);
  noteBound(server, folder);
  connections.chosenFolder = folder;
  return `${folder} is bound to ${url}, as ${labelOf(user, me)}.${whoUses(server, folder)}`;
}
