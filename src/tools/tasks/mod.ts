import type { Group } from "../../gate/tool.ts";
import { cancelTask, getTaskResult, getTaskStatus, tasksStatus } from "./following_tools.ts";
import { keysForm } from "./keys_form.ts";
import { listModels, listProviders } from "./provider_tools.ts";
import { runTask } from "./run_task.ts";

export const group: Group = {
  summary: "Delegate work to another model, which gets the file tools inside one folder. Off by default.",
  tools: [listProviders, listModels, runTask, getTaskStatus, getTaskResult, cancelTask, tasksStatus],
  forms: [keysForm],
};
