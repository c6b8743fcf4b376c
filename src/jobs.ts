/**
 * What workers can run. Each export of these modules is a job: `(input, context: JobContext) => output`,
 * both plain data. They load on first use.
 */
export const JOB_MODULES = {
  read: () => import("./files/read/mod.ts"),
  walk: () => import("./files/walk/mod.ts"),
  find: () => import("./search/find/mod.ts"),
  duplicates: () => import("./search/find/duplicates.ts"),
  search: () => import("./search/contents/mod.ts"),
  replace: () => import("./search/replace/mod.ts"),
  documentSearch: () => import("./search/documents/mod.ts"),
  index: () => import("./search/index/mod.ts"),
  documents: () => import("./documents/mod.ts"),
  compose: () => import("./documents/write/mod.ts"),
  revise: () => import("./documents/edit/mod.ts"),
  tables: () => import("./tables/mod.ts"),
  edit: () => import("./files/edit/mod.ts"),
  snapshot: () => import("./files/snapshot/mod.ts"),
  archive: () => import("./files/archive/mod.ts"),
  change: () => import("./changes/jobs/mod.ts"),
  checkpoint: () => import("./changes/checkpoints/jobs/mod.ts"),
  masks: () => import("./commands/confinement/mask_jobs.ts"),
  transfer: () => import("./files/transfer/mod.ts"),
  projects: () => import("./search/find/projects.ts"),
};

type Loaded = { [M in keyof typeof JOB_MODULES]: Awaited<ReturnType<typeof JOB_MODULES[M]>> };

// The features import the job contract, so it learns their types from here instead of importing them.
declare module "./workers/job.ts" {
  interface JobModules extends Loaded {}
}
