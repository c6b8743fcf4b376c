/**
 * Drops the tag from each placeholder. Tags exist to restore secrets in file edits, which never apply to
 * records, the journal or the config. A tag would also add a redaction notice after the JSON.
 */
export function untagged(redacted: string): string {
  return redacted.replace(/(\[REDACTED:[a-z_]+):[0-9a-f]{8}\]/g, "$1]");
}
