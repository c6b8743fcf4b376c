import type { Prompt } from "../../gate/tool.ts";

const FOLDER = { name: "path", description: "The folder to look in.", required: true };

const ASK_FIRST = "Then stop and ask me. Delete nothing until I have answered.";

export const workflowPrompts: readonly Prompt[] = [
  {
    name: "clean_duplicates",
    description: "Find duplicate files, confirm, then delete the copies.",
    arguments: [FOLDER, {
      name: "extensions",
      description: "Only these, such as: pdf, docx",
      required: false,
    }],
    render: ({ path, extensions }) =>
      [
        `Find exact duplicates under ${JSON.stringify(path)} with fs_find_duplicates, subfolders included` +
        (extensions ? `, only among the extensions ${JSON.stringify(extensions)}.` : "."),
        `1. Show me the space that can be recovered and, for each group, the original and its copies. ${ASK_FIRST}`,
        "2. Delete the copies that I agree to with one fs_delete_batch call. Never delete a group's original.",
        "3. Tell me what was freed, and the change id that undoes it.",
      ].join("\n"),
  },
  {
    name: "free_disk_space",
    description: "See what takes up a folder's space and choose what to remove.",
    arguments: [FOLDER],
    render: ({ path }) =>
      [
        `Help me free disk space under ${JSON.stringify(path)}.`,
        "1. Get the free space with health_disk and the largest folders with fs_disk_usage. Look inside the " +
        "largest, and use fs_find for big files and fs_find_duplicates for copies.",
        "2. List what could go, largest first, with its size and whether it can be made again (build output, " +
        `dependencies, installers) or not. ${ASK_FIRST}`,
        "3. Remove what I choose with fs_delete_batch or fs_delete_directory, and tell me what was freed. " +
        "What can be undone still takes up space in history for a while, so say when that applies.",
      ].join("\n"),
  },
];
