import { chmodSync, mkdirSync, readFileSync, renameSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { dirname, relative } from 'node:path';
import { applyEdits, type JSONPath, modify } from 'jsonc-parser';
import { refusal } from '../core/findings.js';
import { isRecord, parseJson } from '../core/input/document.js';
import { ifPresent, isInside, realLocation } from './files.js';

/** Changes a project's files, whole or not at all, and remembers which ones it really changed. */
export class FileEditor {
  private readonly changed = new Set<string>();

  constructor(private readonly root: string) {}

  get written(): string[] {
    return [...this.changed].map((file) => (isInside(this.root, file) ? relative(this.root, file) : file));
  }

  write(file: string, content: string | Buffer, mode?: number): void {
    const present = ifPresent(() => ({ bytes: readFileSync(file), mode: statSync(file).mode & 0o777 }));
    if (present?.bytes.equals(Buffer.from(content)) && (mode ?? present.mode) === present.mode) return;
    const real = realLocation(file);
    const draft = `${real}.${process.pid}`;
    const wantedMode = mode ?? present?.mode;
    mkdirSync(dirname(real), { recursive: true });
    try {
      writeFileSync(draft, content);
      if (wantedMode !== undefined) chmodSync(draft, wantedMode);
      renameSync(draft, real);
    } finally {
      rmSync(draft, { force: true });
    }
    this.changed.add(file);
  }

  remove(file: string): void {
    if (ifPresent(() => rmSync(file) ?? true)) this.changed.add(file);
  }

  /** Edits bytes, so that a file in any encoding keeps its other lines. A file that ends up empty is removed. */
  editLines(file: string, edit: (text: string) => string): void {
    const before = ifPresent(() => readFileSync(file, 'latin1')) ?? '';
    if (before.includes('\0')) throw refusal('usage', `${file} is not UTF-8 text`, { hint: 'save it as UTF-8.' });
    const after = edit(before);
    if (after === before) return;
    if (after === '') this.remove(file);
    else this.write(file, Buffer.from(after, 'latin1'));
  }

  /** Sets one value, or removes it for undefined, and keeps the file's layout. */
  editJson(file: string, path: JSONPath, value: unknown): void {
    this.write(file, withJsonValue(readJsonObject(file) ? readFileSync(file, 'utf8') : '{}\n', path, value));
  }
}

export function withJsonValue(saved: string, path: JSONPath, value: unknown): string {
  const text = saved.replace(/^\ufeff/, '');
  const indent = /^[ \t]+(?=")/m.exec(text)?.[0] ?? '  ';
  const formattingOptions = {
    insertSpaces: indent[0] === ' ',
    tabSize: indent.length,
    eol: text.includes('\r\n') ? '\r\n' : '\n',
  };
  return (
    saved.slice(0, saved.length - text.length) + applyEdits(text, modify(text, path, value, { formattingOptions }))
  );
}

/** Undefined for a file that is missing or blank. One that can't be read is never written over. */
export function readJsonObject(file: string): Record<string, unknown> | undefined {
  const bytes = ifPresent(() => readFileSync(file));
  if (!bytes?.toString().trim()) return undefined;
  const { value, problem } = parseJson(bytes);
  if (isRecord(value)) return value;
  throw refusal('usage', `${file} ${problem ?? 'is not a JSON object'}`, {
    hint: 'correct it, then try again. It was left as it is.',
  });
}
