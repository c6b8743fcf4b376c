/**
 * The least that a server with scoped workers could do: no SDK, policy, matching, redaction or audit. This file
 * is both the server and its workers. Its arguments are the allowed folders.
 */

interface Item {
  readonly name: "read" | "measure_all" | "read_all";
  readonly path: string;
  /** Every folder of the tree, so that the workers need not find them, and how many have been taken. */
  readonly folders: readonly string[];
  readonly taken: Int32Array;
}

function work({ name, path, folders, taken }: Item): string | number {
  if (name === "read") return Deno.readTextFileSync(path);
  const buffer = new Uint8Array(1 << 20);
  let bytes = 0;
  for (let folder; (folder = folders[Atomics.add(taken, 0, 1)]) !== undefined;) {
    for (const entry of Deno.readDirSync(folder)) {
      if (!entry.isFile) continue;
      if (name === "measure_all") bytes += Deno.lstatSync(`${folder}/${entry.name}`).size;
      else {
        using file = Deno.openSync(`${folder}/${entry.name}`);
        for (let count; (count = file.readSync(buffer));) bytes += count;
      }
    }
  }
  return bytes;
}

async function serve(): Promise<void> {
  const workers: Worker[] = [];
  const ask = (item: Item, i: number) =>
    new Promise<string | number>((resolve) => {
      const worker = workers[i] ??= new Worker(import.meta.url, {
        type: "module",
        name: "floor",
        deno: { permissions: { read: Deno.args } },
      });
      worker.onmessage = ({ data }) => resolve(data);
      worker.postMessage(item);
    });
  const [decoder, encoder, buffer] = [new TextDecoder(), new TextEncoder(), new Uint8Array(1 << 16)];
  for (let pending = "", size; (size = await Deno.stdin.read(buffer)) !== null;) {
    const lines = (pending + decoder.decode(buffer.subarray(0, size), { stream: true })).split("\n");
    pending = lines.pop() ?? "";
    for (
      const { id, params: { name, arguments: args } = Object() } of lines.map((line) => JSON.parse(line))
    ) {
      if (id === undefined) continue;
      const item = { name, ...args, taken: args?.folders && new Int32Array(new SharedArrayBuffer(4)) };
      const length = name === undefined ? 0 : name === "read" ? 1 : navigator.hardwareConcurrency;
      const parts = await Promise.all(Array.from({ length }, (_, i) => ask(item, i)));
      const result = { content: parts.map((part) => ({ text: String(part) })) };
      Deno.stdout.writeSync(encoder.encode(`${JSON.stringify({ id, result })}\n`));
    }
  }
}

if (self.name === "floor") {
  const port = self as unknown as MessagePort;
  port.onmessage = ({ data }) => port.postMessage(work(data));
} else await serve();
