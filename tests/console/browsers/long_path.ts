/** A folder whose path is wider than any list. */
export const DEEP = "packages/customer-facing-web-application/src/features/account-settings/components";
