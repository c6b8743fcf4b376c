/** ssh2's algorithms, best first. It throws if it is given any other. */
declare const constants: Readonly<
  Record<`SUPPORTED_${"SERVER_HOST_KEY" | "KEX" | "CIPHER" | "MAC"}`, readonly string[]>
>;
export default constants;
