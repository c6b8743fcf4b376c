/** A hosted client only says that it could not connect, so the reason is shown where the person can see it. */
import { orUndefined } from "../../base/failure.ts";
import { visibleLine } from "../../base/wording.ts";
import type { Runtime } from "../../gate/runtime.ts";
import { RateLimiter } from "../../policy/rate_limit.ts";

const MARK = "Refused ";
/** Anyone on the internet can send requests to a tunnel. */
const MAX_PER_MINUTE = 60;
const FOLLOW_MS = 500;
const shown = (text: string): string => visibleLine(text.slice(0, 100)).replace(/pmcp_\w+/g, "<key>");

export class RefusalLog {
  readonly #rate = new RateLimiter();

  constructor(private readonly runtime: Runtime) {}

  /** Prints and logs a response that turns a request away. */
  async report({ method, url, headers }: Request, response: Response): Promise<void> {
    if (this.#rate.take("refusal", MAX_PER_MINUTE) > 0) return;
    const reason = await response.clone().json().then((body) => String(body.error.message)).catch(() => "");
    // Whatever follows /mcp/ may be a key, or nearly one.
    const path = new URL(url).pathname.replace(/^(.*?\/mcp\/).+/i, "$1<key>");
    const sent = ["host", "origin"].flatMap((name) =>
      headers.has(name) ? `${name} ${shown(headers.get(name) ?? "")}` : []
    );
    const line = `${MARK}${shown(method)} ${shown(path)} (${sent.join(", ")}) with ${response.status}: ${
      visibleLine(reason.slice(0, 300))
    }`;
    console.error(line);
    this.runtime.log.write("WARNING", line);
  }

  /** Prints the refusals of a server in another process, from the log that all servers share. */
  follow(): Disposable {
    const { log } = this.runtime;
    const size = () => orUndefined(() => Deno.statSync(log.file).size);
    const refusals = () =>
      log.tail(4 * MAX_PER_MINUTE, "WARNING").lines.filter((line) => line.includes(MARK));
    let [seenSize, seen] = [size(), refusals()];
    const timer = setInterval(() => {
      if (seenSize === (seenSize = size())) return;
      const earlier = seen;
      seen = refusals();
      // Equal lines are told apart by their number.
      for (const line of seen) {
        const index = earlier.indexOf(line);
        if (index < 0) console.error(line.slice(line.indexOf(MARK)));
        else earlier.splice(index, 1);
      }
    }, FOLLOW_MS);
    return { [Symbol.dispose]: () => clearInterval(timer) };
  }
}
