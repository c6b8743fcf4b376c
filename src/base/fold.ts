/** Text without its case and accents. Marks that spell a different letter, as in Hindi or kana, stay. */
export function fold(text: string): string {
  return text.toWellFormed().toLowerCase().toUpperCase().normalize("NFKD").replace(/[\u0300-\u036f]/g, "")
    .normalize("NFC").toUpperCase().replace(/[\s\0\ufffd-\uffff]+/g, " ");
}
