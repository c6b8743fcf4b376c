/** The jobs that change the person's files. Only the gate runs them. */
export { inspectSteps, inspectUndo } from "./inspect.ts";
export { commit, discard, prepare, settle } from "./apply.ts";
