import type { StagingFolder } from "../../../workers/job.ts";

/** Only for the folder that `FileChange.stage` is given. */
export const asStaging = (folder: string): StagingFolder => folder as StagingFolder;
