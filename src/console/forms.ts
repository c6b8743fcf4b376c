/** The forms that tool groups add to Settings. */
import * as z from "zod";
import type { SetupForm } from "../gate/setup_form.ts";
import { Failure } from "../platform/failure.ts";
import type { Desk } from "./desk.ts";
import type { Endpoints } from "./endpoint.ts";

export function formEndpoints(desk: Desk): Endpoints<"form" | "submitForm"> {
  const { runtime } = desk;
  const address = z.object({ id: z.string(), parameter: z.string().optional() });
  async function formNamed(id: string): Promise<SetupForm> {
    const form = (await desk.forms()).find((form) => form.id === id);
    if (form === undefined) throw new Failure("config", "That form belongs to a tool group that is off.");
    return form;
  }
  return {
    form: {
      input: address,
      async answer({ id, parameter }) {
        const { status, fields } = await (await formNamed(id)).read({ runtime, parameter });
        return {
          status,
          fields: fields.map((field) => field.kind === "secret" ? { ...field, value: undefined } : field),
        };
      },
    },
    submitForm: {
      input: address.extend({ values: z.record(z.string(), z.string()) }),
      answer: async ({ id, parameter, values }) =>
        await (await formNamed(id)).submit(values, { runtime, parameter }),
    },
  };
}
