export const JOURNAL_TABLES = ``;
