/** The `%%sandbox` line of a cell's source, as control/cells/parser.py reads it. */

const HEADER = /^\s*%%(?:nb_)?sandbox(?:[ \t]+([^\n]*))?(?:\n|$)/;
const WORD = /(?:[^\s'"]|'[^']*'|"[^"]*")+/g;
const TAKES_VALUE = /^(-[ntio]|--(name|timeout|input|output|cwd|result))$/;

/** With its line break. Empty for any other cell. */
export function headerOf(source: string): string {
  return HEADER.exec(source)?.[0] ?? "";
}

export function isBash(source: string): boolean {
  let before = "";
  for (const word of HEADER.exec(source)?.[1]?.match(WORD) ?? []) {
    if (word.startsWith("#")) break;
    const isValue = TAKES_VALUE.test(before) || before.endsWith(",");
    if (!isValue && (word === "bash" || word === "sh")) return true;
    before = word;
  }
  return false;
}
