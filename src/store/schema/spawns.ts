export const SPAWN_TABLES = ``;
