/**
 * What workers can run. Each export of these modules is a job: `(input, context: JobContext) => output`,
 * both plain data. They load on first use.
 */
export const JOB_MODULES = {
  read: () => import("./read/mod.ts"),
  walk: () => import("./walk/mod.ts"),
  duplicates: () => import("./duplicates/mod.ts"),
  search: () => import("./search/mod.ts"),
  documents: () => import("./documents/mod.ts"),
  edit: () => import("./edit/mod.ts"),
  snapshot: () => import("./snapshot/mod.ts"),
  archive: () => import("./archive/mod.ts"),
  change: () => import("./change/mod.ts"),
  masks: () => import("./masks/mod.ts"),
  transfer: () => import("./transfer/mod.ts"),
  projects: () => import("./projects/mod.ts"),
};
