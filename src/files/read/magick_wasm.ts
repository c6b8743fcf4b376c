/** ImageMagick's WebAssembly. The build replaces this module with one that carries it compressed. */
export const magickWasm = (): Uint8Array =>
  Deno.readFileSync(new URL(import.meta.resolve("@imagemagick/magick-wasm/magick.wasm")));
