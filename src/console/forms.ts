/** The forms that tool groups add to Settings. */
import * as z from "zod";
import { Failure } from "../base/failure.ts";
import { Call } from "../gate/call.ts";
import type { SetupForm } from "../gate/setup_form.ts";
import { CONSOLE, type ConsoleContext, type Endpoints } from "./context.ts";

export function formEndpoints(context: ConsoleContext): Endpoints<"form" | "submitForm"> {
  const { runtime } = context;
  const address = z.object({ id: z.string(), parameter: z.string().optional() });
  const contextOf = (id: string, parameter?: string) => ({
    call: new Call(runtime, `form:${id}`, { principal: CONSOLE }),
    parameter,
  });
  async function formNamed(id: string): Promise<SetupForm> {
    const form = (await context.forms()).find((form) => form.id === id);
    if (form === undefined) throw new Failure("config", "That form belongs to a tool group that is off.");
    return form;
  }
  return {
    form: {
      input: address,
      async answer({ id, parameter }) {
        const { status, fields } = await (await formNamed(id)).read(contextOf(id, parameter));
        return {
          status,
          fields: fields.map((field) => field.kind === "secret" ? { ...field, value: undefined } : field),
        };
      },
    },
    submitForm: {
      input: address.extend({ values: z.record(z.string(), z.string()) }),
      answer: ({ id, parameter, values }) =>
        // Any value may be a secret, so only the fields' names are recorded.
        context.audited("console:form", { id, parameter, fields: Object.keys(values) }, async () =>
          await (await formNamed(id)).submit(values, contextOf(id, parameter))),
    },
  };
}
