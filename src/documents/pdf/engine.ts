/**
 * PDFium, as WebAssembly. All that it unpacks lies in its own memory, which grows only when we let it. That
 * one limit stops every decompression bomb, however the file encodes, encrypts or labels its streams.
 */
import { init, type WrappedPdfiumModule } from "@embedpdf/pdfium";
import binary from "@embedpdf/pdfium/pdfium.wasm" with { type: "bytes" };
import { Failure } from "../../base/failure.ts";
import { byteSize } from "../../base/wording.ts";
import type { JobContext } from "../../workers/job.ts";
import { damaged, encrypted, MAX_INFLATED_BYTES } from "../document.ts";

/** A stream is unpacked in pieces, which are then joined, so it is in memory twice. */
const WORKING_BYTES = 2 * MAX_INFLATED_BYTES;
/** WebAssembly's memory never shrinks, so an engine that has grown past this is not used again. */
const KEPT_BYTES = 64 * 1024 * 1024;
const SCRATCH_BYTES = 64;
/** `FPDF_ERR_PASSWORD` and `FPDF_ERR_SECURITY`. */
const LOCKED = [4, 5];

/** The functions as WebAssembly exports them: without the wrappers' cost, and with 0 and 1 for booleans. */
type Api = Omit<WrappedPdfiumModule, "pdfium" | "FPDF_LoadMemDocument" | "FPDFAnnot_GetStringValue"> & {
  readonly memory: WebAssembly.Memory;
  malloc(size: number): number;
  free(address: number): void;
  FPDF_LoadMemDocument(address: number, size: number, password: 0): number;
  FPDFAnnot_GetStringValue(annotation: number, key: number, buffer: number, size: number): number;
};

class Engines {
  readonly module = new WebAssembly.Module(binary);
  idle: Engine | undefined;
}

export class Engine {
  /** The address of room for a call's results. */
  readonly scratch: number;
  #view: DataView;

  private constructor(readonly api: Api, private readonly limit: { bytes: number }) {
    api.PDFiumExt_Init();
    this.scratch = api.malloc(SCRATCH_BYTES);
    this.#view = new DataView(api.memory.buffer);
  }

  /** Calls `work` with the handle of the open document. An engine in which anything failed is dropped. */
  static async withDocument<T>(
    bytes: Uint8Array,
    context: JobContext,
    work: (engine: Engine, document: number) => T,
  ): Promise<T> {
    const engines = context.singleton(Engines);
    const engine = engines.idle ?? await Engine.#start(engines.module);
    const { api } = engine;
    engines.idle = undefined;
    // It holds the file, and a copy of each picture that a page uses.
    engine.limit.bytes = WORKING_BYTES + 2 * bytes.length;
    const address = engine.copyIn(bytes);
    const document = api.FPDF_LoadMemDocument(address, bytes.length, 0);
    if (!document) {
      throw LOCKED.includes(api.FPDF_GetLastError()) ? encrypted() : damaged("its structure is not a PDF's");
    }
    const result = work(engine, document);
    api.FPDF_CloseDocument(document);
    api.free(address);
    if (api.memory.buffer.byteLength <= KEPT_BYTES) engines.idle = engine;
    return result;
  }

  static async #start(module: WebAssembly.Module): Promise<Engine> {
    const limit = { bytes: WORKING_BYTES };
    let exports: unknown;
    await init(
      {
        // Standard output carries the protocol.
        print() {},
        printErr() {},
        instantiateWasm(imports: WebAssembly.Imports, done: (instance: WebAssembly.Instance) => void) {
          const grow = imports.env?.emscripten_resize_heap as (bytes: number) => boolean;
          function emscripten_resize_heap(bytes: number): boolean {
            if (bytes >>> 0 <= limit.bytes) return grow(bytes);
            throw new Failure("limit", `it unpacks to more than fits in ${byteSize(limit.bytes)} of memory.`);
          }
          const instance = new WebAssembly.Instance(module, {
            ...imports,
            env: { ...imports.env, emscripten_resize_heap },
          });
          done(instance);
          return exports = instance.exports;
        },
      } as Parameters<typeof init>[0],
    );
    return new Engine(exports as Api, limit);
  }

  /** The caller frees the address. */
  copyIn(bytes: Uint8Array): number {
    const address = this.api.malloc(bytes.length);
    new Uint8Array(this.api.memory.buffer).set(bytes, address);
    return address;
  }

  /** The number at this index among the results in `scratch`. */
  float(index: number): number {
    return this.#memory().getFloat32(this.scratch + 4 * index, true);
  }

  double(index: number): number {
    return this.#memory().getFloat64(this.scratch + 8 * index, true);
  }

  /** The result of a function that fills a buffer, and returns the size that it needs. */
  text(fill: (buffer: number, size: number) => number, encoding = "utf-16le"): string {
    const size = fill(0, 0);
    if (size <= 0) return "";
    const buffer = this.api.malloc(size);
    fill(buffer, size);
    const text = new TextDecoder(encoding).decode(new Uint8Array(this.api.memory.buffer, buffer, size));
    this.api.free(buffer);
    return text.replaceAll("\0", "").replace(/\r\n?/g, "\n").trim();
  }

  #memory(): DataView {
    // Growing replaces the buffer.
    if (this.#view.buffer.byteLength === 0) this.#view = new DataView(this.api.memory.buffer);
    return this.#view;
  }
}
