export const ENDPOINT_TABLES = `
  CREATE TABLE endpoints (
    server_id TEXT NOT NULL,
    kind TEXT NOT NULL,
    origin TEXT NOT NULL,
    PRIMARY KEY (server_id, kind)
  ) STRICT;
`;
