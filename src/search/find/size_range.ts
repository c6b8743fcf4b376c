export interface SizeRange {
  readonly minSize?: number;
  readonly maxSize?: number;
}

export function inRange(size: number, { minSize = 0, maxSize = Infinity }: SizeRange): boolean {
  return size >= minSize && size <= maxSize;
}
