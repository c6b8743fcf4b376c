import { createInterface } from "node:readline";
import { Readable } from "node:stream";

const META = {
  "io.modelcontextprotocol/protocolVersion": "2026-07-28",
  "io.modelcontextprotocol/clientInfo": { name: "tests", version: "1" },
  "io.modelcontextprotocol/clientCapabilities": { elicitation: { form: {} } },
};

/** Raw lines to and from a server, for what no SDK client would send. Every line that it prints must be JSON. */
export class Wire {
  #writer;
  #lines;
  #id = 0;

  constructor(readonly child: Deno.ChildProcess) {
    this.#writer = child.stdin.getWriter();
    this.#lines = createInterface({ input: Readable.fromWeb(child.stdout) })[Symbol.asyncIterator]();
  }

  async exchange(line: string) {
    await this.#writer.write(new TextEncoder().encode(`${line}\n`));
    return JSON.parse((await this.#lines.next()).value);
  }

  request(method: string, params = {}) {
    return this.exchange(
      JSON.stringify({ method, params: { ...params, _meta: META }, jsonrpc: "2.0", id: ++this.#id }),
    );
  }

  async close() {
    await this.#writer.close().catch(() => {});
    return await this.child.status;
  }
}
