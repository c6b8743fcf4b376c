import process from "node:process";
import { createInterface } from "node:readline";
import { Writable } from "node:stream";
import { Failure } from "../base/failure.ts";

/** Asks for one line at the terminal. With `unseen`, what is typed is not shown. */
export async function typedLine(prompt: string, { unseen = false } = {}): Promise<string> {
  const output = unseen ? new Writable({ write: (_chunk, _encoding, done) => done() }) : process.stderr;
  const terminal = createInterface({ input: process.stdin, output, prompt, terminal: true });
  if (unseen) process.stderr.write(prompt);
  else terminal.prompt();
  try {
    // Ctrl+C and Ctrl+D end the lines, where `question` would wait for ever.
    for await (const line of terminal) return line;
    throw new Failure("cancelled", "Nothing was stored.");
  } finally {
    terminal.close();
    if (unseen) process.stderr.write("\n");
  }
}
