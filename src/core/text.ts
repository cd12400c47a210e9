// Controls, line separators and the bidirectional overrides that make text read other than it runs.
const UNPRINTABLE = /[\p{Cc}\u2028\u2029\u202a-\u202e\u2066-\u2069]/gu;

const asEscape = (character: string) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;

/** One line that can't drive a terminal or start another line. */
export function printable(text: string): string {
  return text.replace(UNPRINTABLE, (character) => (character === '\t' ? character : asEscape(character)));
}

/** The same for several lines. JSON keeps its meaning, since the escapes are JSON's. */
export function printableLines(text: string): string {
  return text
    .split(/(\r?\n)/)
    .map((part, index) => (index % 2 ? part : printable(part)))
    .join('');
}

export function singleLine(text: string): string {
  return text.replace(UNPRINTABLE, ' ').replace(/ +/g, ' ').trim();
}

export function shorten(text: string, length = 80): string {
  return text.length > length ? `${text.slice(0, length).toWellFormed()}…` : text;
}

export function quote(value: unknown): string {
  return shorten(JSON.stringify(value) ?? 'nothing');
}

/** For commands that a hint asks someone to paste. */
export function shellWord(word: string): string {
  return /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}

export function listed(items: string[], most = 10): string {
  const rest = items.length - most;
  return items.slice(0, most).join(', ') + (rest > 0 ? ` and ${rest} more` : '');
}

export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? '' : 's'}`;
}

export const shortId = (objectId: string) => objectId.slice(0, 7);

export const toJson = (value: unknown) => `${JSON.stringify(value, null, 2)}\n`;

/** A Markdown code block that no run of backticks in the text can close. */
export function codeFence(text: string, language = ''): string {
  const longest = (text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2);
  const fence = '`'.repeat(longest + 1);
  return `${fence}${language}\n${text}${text.endsWith('\n') ? '' : '\n'}${fence}`;
}
