/** The principal of stdio and the command line: whoever started the process. */
export const LOCAL = "local";
