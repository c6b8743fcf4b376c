/**
 * Drops the tag from each placeholder. It serves to put a secret back in an edit, which never applies to a
 * record, the journal or the config, and it would draw a notice after the JSON.
 */
export function untagged(redacted: string): string {
  return redacted.replace(/(\[REDACTED:[a-z_]+):[0-9a-f]{8}\]/g, "$1]");
}
