/** The jobs that change the person's files. Only the gate runs them. */
export { inspectSteps } from "./inspect.ts";
export { inspectUndo } from "./inspect_undo.ts";
export { commit, commitAll, discard, prepare, prepareAll, settle } from "./apply.ts";
export { writePrivate } from "./private_files.ts";
