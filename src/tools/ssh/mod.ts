import type { Group } from "../../gate/tool.ts";
import { sshConnect, sshDisconnect, sshListHosts } from "./connections.ts";
import { sshExec } from "./exec.ts";
import { sshTransfer } from "./transfer.ts";

export const group: Group = {
  summary: "Run commands and copy files on the hosts of your SSH config. Off unless `ssh.enabled` is set.",
  tools: [sshListHosts, sshConnect, sshExec, sshTransfer, sshDisconnect],
};
