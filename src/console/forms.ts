/** The forms that tool groups add to Settings. */
import * as z from "zod";
import { Failure } from "../base/failure.ts";
import { Call } from "../gate/call.ts";
import type { SetupContext, SetupForm } from "../gate/setup_form.ts";
import { CONSOLE, type ConsoleContext, type Endpoints } from "./context.ts";
import { serversOf } from "./servers.ts";

export function formEndpoints(context: ConsoleContext): Endpoints<"form" | "submitForm"> {
  const { runtime } = context;
  const address = z.object({ id: z.string(), parameter: z.string().optional() });
  /** A form may be about a folder that only a running server is allowed. */
  async function withForm<T>(
    { id, parameter }: z.output<typeof address>,
    work: (form: SetupForm, context: SetupContext) => T | Promise<T>,
  ): Promise<T> {
    const form = (await context.forms()).find((form) => form.id === id);
    if (form === undefined) throw new Failure("config", "That form belongs to a tool group that is off.");
    const folders = serversOf(runtime).flatMap(({ settings }) => settings?.pathRules.roots ?? []);
    return context.allowing(
      folders,
      async () =>
        await work(form, { call: new Call(runtime, `form:${id}`, { principal: CONSOLE }), parameter }),
    );
  }
  return {
    form: {
      input: address,
      async answer(address) {
        const { status, fields } = await withForm(address, (form, setup) => form.read(setup));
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
        context.audited("console:form", { id, parameter, fields: Object.keys(values) }, () =>
          withForm({ id, parameter }, (form, setup) =>
            form.submit(values, setup))),
    },
  };
}
