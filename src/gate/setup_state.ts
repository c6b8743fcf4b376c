/** What a `SetupForm` shows. It imports nothing, so that the console's page can share it. */

export interface SetupField {
  readonly name: string;
  readonly label: string;
  readonly help?: string;
  /** A `secret` is masked and never sent to the page. A `flag` has the value "true" or "false". */
  readonly kind: "text" | "secret" | "flag";
  /** The current value. Ignored for a secret. */
  readonly value?: string;
  readonly placeholder?: string;
  /** For a secret: one is stored. The page says so, and offers to remove it. */
  readonly stored?: boolean;
}

export interface SetupState {
  /** How things stand, such as "Bound to https://portal.example.com". */
  readonly status?: string;
  readonly fields: readonly SetupField[];
}
