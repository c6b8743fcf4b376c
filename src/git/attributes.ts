/** Whether git may change more of a file than its line endings when it stores it. See gitattributes(5). */

const FILTERING = /^(?![ \t]*#).*[ \t](filter|ident|working-tree-encoding)(=|\s|$)/m;

/** The pathspec of those files. */
export const FILTERED_FILES = [".", ":(exclude,attr:!filter !ident !working-tree-encoding)"];

/** `text` is that of an attributes file, or undefined if it could not be read. */
export const mayFilter = (text: string | undefined): boolean => text === undefined || FILTERING.test(text);
