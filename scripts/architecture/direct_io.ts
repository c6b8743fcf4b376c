/** The files under `src/tools/` that may make file calls on the main thread, each with its reason. */
export const DIRECT_IO: Readonly<Record<string, string>> = {
  "tools/ssh/aliases.ts": "Reads ~/.ssh/config, which is closed to workers.",
  "tools/ssh/identities.ts": "Reads the person's SSH keys, which are closed to workers.",
  "tools/ssh/host_keys.ts": "Reads the list of revoked keys that the SSH config names.",
  "tools/ssh/known_hosts.ts": "Looks for known_hosts files, and adds to our own.",
  "tools/ssh/openssh.ts": "Looks for the SSH config, and hands ssh-keygen files in our own data folder.",
  "tools/journal/inbox.ts": "Keeps the inbox in our own data folder.",
  "tools/tasks/workspaces.ts": "Resolves the links in the folders that the config names.",
  "tools/health/benchmark.ts": "Times writes in a scratch folder under our own data folder.",
  "tools/health/machine.ts": "Asks how full a disk is.",
  "tools/ssh/transfer.ts": "Streams a download into the staging folder; workers have no network.",
  "tools/health/configuration.ts": "Looks for our own config file, which is closed to workers.",
  "tools/portal/connection/project.ts":
    "Only reads: the project file, which is closed to workers, and places it or PORTAL_* names, which may be outside the roots.",
  "tools/portal/connection/state.ts": "Keeps a portal's lock and state in our own data folder.",
  "tools/portal/connection/trust.ts":
    "Keeps approvals in our own data folder, and resolves the links that git must be asked about.",
};
