/** The few ways that numbers and untrusted text are shown to people. */

/** 1234567 as "1,234,567". Intl would cost more at start-up than the rest of a small call. */
export function grouped(count: number): string {
  return String(count).replace(/\B(?=(\d{3})+$)/g, ",");
}

/** "1 file", "2,000 files". */
export function counted(count: number, noun: string, plural = `${noun}s`): string {
  return `${grouped(count)} ${count === 1 ? noun : plural}`;
}

/** 5632000 as "5.4 MB". */
export function byteSize(bytes: number): string {
  if (bytes < 1024) return `${bytes} B`;
  const power = Math.min(4, Math.floor(Math.log2(bytes) / 10));
  return `${(bytes / 1024 ** power).toFixed(1)} ${" KMGT"[power]}B`;
}

const escaped = (character: string): string => `\\u{${character.codePointAt(0)?.toString(16)}}`;

/** Spells out control, direction and zero-width characters, so that text cannot pose as other text. */
export function visibleText(text: string): string {
  return text.replace(/[^\P{Cc}\n\t]|[\p{Cf}\p{Zl}\p{Zp}]/gu, escaped);
}

/** As `visibleText`, for a name or title that must stay on one line. */
export function visibleLine(text: string): string {
  return /[^ -~]/.test(text) ? visibleText(text).replaceAll("\n", "\\n") : text;
}

/** Text with a URL in it, less the user name and password that the URL may hold. */
export function withoutLogin(text: string): string {
  return text.replace(/\/\/[^/]*@/, "//");
}
