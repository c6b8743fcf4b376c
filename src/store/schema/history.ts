export const HISTORY_TABLES = ``;
