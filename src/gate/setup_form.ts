/** A form that a group adds to the console's Settings. What is typed there never passes through a model. */
import type { Call } from "./call.ts";
import type { SetupState } from "./setup_state.ts";

export type { SetupField } from "./setup_state.ts";

export interface SetupContext {
  readonly call: Call;
  /** What the form was opened for, such as a project folder. An agent may have chosen it: check it. */
  readonly parameter: string | undefined;
}

/** By field name. A secret that was left alone is missing, and one that the person removed is "". */
export type SetupValues = Readonly<Record<string, string | undefined>>;

export interface SetupForm {
  /** Unique among all groups. */
  readonly id: string;
  readonly title: string;
  readonly description: string;
  read(context: SetupContext): SetupState | Promise<SetupState>;
  /** Checks and stores the values, and returns a sentence for the person. A Failure is shown by the form. */
  submit(values: SetupValues, context: SetupContext): string | Promise<string>;
}
