export const CONSOLE_CHANGES = `
  ALTER TABLE servers ADD COLUMN overrides TEXT NOT NULL DEFAULT '{}';
  -- Every folder that a server was allowed, so that its changes can be reviewed after it has stopped.
  CREATE TABLE served_folders (folder TEXT PRIMARY KEY) STRICT, WITHOUT ROWID;

  ALTER TABLE tickets ADD COLUMN call_key TEXT;
  ALTER TABLE grants ADD COLUMN given_at INTEGER NOT NULL DEFAULT 0;

  -- Tickets are dropped after an hour, and the audit shows how they ended for as long as it keeps their calls.
  CREATE TABLE ticket_endings (
    ticket TEXT PRIMARY KEY,
    ending TEXT NOT NULL,
    at INTEGER NOT NULL
  ) STRICT, WITHOUT ROWID;
  CREATE TRIGGER ticket_ended AFTER UPDATE OF status ON tickets
  WHEN old.status = 'pending' AND new.status <> 'pending' BEGIN
    INSERT OR REPLACE INTO ticket_endings VALUES (
      new.id,
      iif(new.channel = 'agent' OR new.status = 'revoked', 'withdrawn', new.status),
      new.expires_at
    );
  END;
`;
