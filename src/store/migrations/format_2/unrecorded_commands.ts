/** Where commands worked without leaving a change to undo, so that an undo can say what it leaves. */
export const UNRECORDED_COMMANDS = `
  CREATE TABLE change_gaps (
    run TEXT NOT NULL,
    path TEXT NOT NULL,
    at INTEGER NOT NULL,
    title TEXT NOT NULL,
    had_checkpoint INTEGER NOT NULL,
    PRIMARY KEY (run, path)
  ) STRICT;
`;
