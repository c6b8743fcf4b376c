/** What calls into the system's libraries share. */
import { Buffer } from "node:buffer";

/** A personal binary and a worker may not. */
export const mayLoadLibraries = (): boolean =>
  Deno.permissions.querySync({ name: "ffi" }).state === "granted";

export const cString = (text: string): Buffer<ArrayBuffer> => Buffer.from(`${text}\0`);

export const wideString = (text: string): Buffer<ArrayBuffer> => Buffer.from(`${text}\0`, "utf16le");
