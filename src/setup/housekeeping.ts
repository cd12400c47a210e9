import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { EVIDENCE_FOLDER } from '../core/evidence/files.js';
import { type Note, note } from '../core/findings.js';
import type { Argv } from '../core/policy/command.js';
import { userEnvironment } from '../system/environment.js';
import type { FileEditor } from '../system/file-editor.js';
import { textIfPresent } from '../system/files.js';
import { runProcess } from '../system/process.js';
import type { RequestScope } from '../system/request.js';
import type { Project } from './project.js';

/** Settings that are not the gate's to edit: the file, what shows that it needs the line, and the line. */
const BY_HAND: [file: string, applies: RegExp, advice: string][] = [
  ['biome.json', /^/, 'add "!.gate" to files.includes'],
  ['biome.jsonc', /^/, 'add "!.gate" to files.includes'],
  ['Cargo.toml', /^(?![\s\S]*^(include|publish) *=)[\s\S]*^\[package\]/m, 'add ".gate" to exclude under [package]'],
  ['pyproject.toml', /hatchling|setuptools.scm/, 'exclude ".gate" from the source distribution'],
];

/** Forges fold these away in a diff. The plan stays in view, since a reviewer should read it. */
const GENERATED = ['receipt', 'approval']
  .map((name) => `*/${name}.json linguist-generated gitlab-generated\n`)
  .join('');

/** Keeps the evidence out of diffs and published packages, and away from formatters, which would break its hashes. */
export function excludeEvidence({ root, files }: Project, editor: FileEditor): Note[] {
  const manifest = textIfPresent(join(root, 'package.json'));
  const attributes = join(root, EVIDENCE_FOLDER, '.gitattributes');
  if (!existsSync(attributes)) editor.write(attributes, GENERATED);
  const npmIgnore = join(root, EVIDENCE_FOLDER, '.npmignore');
  if (manifest !== undefined && !existsSync(npmIgnore)) editor.write(npmIgnore, '*\n');
  if (manifest?.includes('prettier') || files.some((file) => /^(\.prettier|prettier\.config\.)/.test(file))) {
    editor.editLines(join(root, '.prettierignore'), (text) => {
      const lineEnd = text.includes('\r\n') ? '\r\n' : '\n';
      const missing = [`${EVIDENCE_FOLDER}/`, '.gaterc.json'].filter((line) => !text.split(/\r?\n/).includes(line));
      return missing.length === 0 ? text : [text.replace(/\r?\n$/, '') || [], missing, ''].flat().join(lineEnd);
    });
  }
  return BY_HAND.flatMap(([path, applies, advice]) => {
    const text = textIfPresent(join(root, path));
    if (text === undefined || !applies.test(text) || text.includes(EVIDENCE_FOLDER)) return [];
    return note('manual-step', `${path} does not keep ${EVIDENCE_FOLDER}/ out`, { hint: `${advice}.` });
  });
}

/** Formatters whose ignore lists gate does not edit, and how each is told to rewrite one file. */
const FORMATTERS: Argv[] = [['biome', 'format', '--write'], ['oxfmt'], ['dprint', 'fmt']];

/** Has the project's own formatter lay a new file out, or its next lint would fail. */
export async function formatLikeProject(request: RequestScope, { root, read }: Project, file: string): Promise<Note[]> {
  const [name, ...flags] =
    FORMATTERS.find(([program]) => new RegExp(`["/]${program}" *:`).test(read('package.json'))) ?? [];
  if (!name) return [];
  const argv: Argv = [join(root, 'node_modules/.bin', name), ...flags, file];
  const { exitCode } = await runProcess(request, { argv, cwd: root, env: userEnvironment(), timeoutSeconds: 60 });
  const hint = `before you commit, run \`npx ${[name, ...flags, file].join(' ')}\`.`;
  return exitCode === 0 ? [] : [note('manual-step', `${name} did not format ${file}`, { hint })];
}
