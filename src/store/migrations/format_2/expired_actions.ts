/**
 * Remembers the latest 10,000 actions that history dropped, so that an undo can say what it leaves.
 * An action that its own change rolled back never had an effect, and is not remembered.
 */
export const EXPIRED_ACTIONS = `
  CREATE TABLE expired_actions (
    id INTEGER PRIMARY KEY,
    change_id TEXT NOT NULL,
    at INTEGER NOT NULL,
    path TEXT NOT NULL
  ) STRICT;
  CREATE TRIGGER remember_expired AFTER UPDATE OF status ON change_actions
  WHEN old.status = 'done' AND new.status = 'expired' AND NOT EXISTS (
    SELECT 1 FROM change_actions INDEXED BY change_actions_by_lineage
    WHERE lineage = old.lineage AND change_id = old.change_id AND id <> old.id
  ) BEGIN
    INSERT INTO expired_actions VALUES (NULL, old.change_id, old.at, old.action ->> 'path');
    DELETE FROM expired_actions WHERE id <= last_insert_rowid() - 10000;
  END;
`;
