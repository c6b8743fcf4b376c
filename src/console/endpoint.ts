import type * as z from "zod";
import type { Api, Input, Output } from "./protocol.ts";

export interface Endpoint<Name extends keyof Api> {
  readonly input: z.ZodType<Input<Name>>;
  answer(input: Input<Name>): Output<Name> | Promise<Output<Name>>;
}

export type Endpoints<Names extends keyof Api = keyof Api> = { readonly [Name in Names]: Endpoint<Name> };
