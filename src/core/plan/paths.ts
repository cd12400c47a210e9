import { EVIDENCE_FOLDER } from '../evidence/files.js';
import { type Finding, finding } from '../findings.js';
import type { FileKind } from '../objects/file-state.js';
import type { Matcher } from '../policy/globs.js';
import type { Policy } from '../policy/policy.js';
import { shorten } from '../text.js';

/** What stands at a path, or undefined for nothing. */
export type KindAt = (path: string) => FileKind | undefined;

export interface PathRules {
  policy: Policy;
  allows: Matcher;
  /** Completes "… is outside". */
  allowance: string;
  kindAt: KindAt;
}

const MAX_PATH_LENGTH = 1024;
const MAX_NAME_BYTES = 255;

/** The first reason why a path from a model may not be used. */
export function checkPath(path: string, { policy, allows, allowance, kindAt }: PathRules): Finding | undefined {
  const where = { path: shorten(path, MAX_PATH_LENGTH) };
  const way = escapeRoute(path) ?? (isWellFormedPath(path) ? linkOnTheWay(path, kindAt) : undefined);
  if (way) return finding('path-escape', `a path ${way}`, where);
  if (isReserved(path, policy)) {
    return finding('path-forbidden', 'a path belongs to the policy or the evidence, which no model may touch', {
      ...where,
      hint: 'stop the agent, and look at what it was told.',
    });
  }
  const fault = spellingFault(path);
  if (fault) return finding('plan-invalid', `a path ${fault}`, where);
  return allows(path) ? undefined : finding('path-forbidden', `a path is outside ${allowance}`, where);
}

/** Whether the path can be looked up in a tree or on a disk at all. */
export function isWellFormedPath(path: string): boolean {
  return escapeRoute(path) === undefined && spellingFault(path) === undefined;
}

/** `a/b/c` gives `a` and `a/b`. */
export function ancestorsOf(path: string): string[] {
  return [...path.matchAll(/\//g)].map(({ index }) => path.slice(0, index));
}

/** Equal for two names that macOS or Windows would store in one file. */
export function foldCase(path: string): string {
  return path
    .normalize('NFC')
    .replace(/[\u200c-\u200f\u202a-\u202e\u206a-\u206f\ufeff]/g, '')
    .toLowerCase();
}

function escapeRoute(path: string): string | undefined {
  if (path.startsWith('/')) return 'is absolute';
  if (/^[a-z]:/i.test(path)) return 'starts with a drive letter';
  if (path.includes('\\')) return 'holds a backslash';
  if (/\p{Cc}/u.test(path)) return 'holds a control character';
  if (/(^|\/)\.\.(\/|$)/.test(path)) return 'climbs out with ".."';
  // NTFS drops trailing dots and spaces, knows .git as git~1, and reads a colon as the start of a stream.
  if (/(^|\/)(\.git|git~1)[. ]*(:|\/|$)/.test(foldCase(path))) return 'leads into .git';
  return undefined;
}

function spellingFault(path: string): string | undefined {
  if (path.length > MAX_PATH_LENGTH) return `is longer than ${MAX_PATH_LENGTH} characters`;
  const names = path.split('/');
  if (names.some((name) => name === '' || name === '.')) return 'has an empty or "." segment';
  if (names.some((name) => Buffer.byteLength(name) > MAX_NAME_BYTES))
    return `has a name of more than ${MAX_NAME_BYTES} bytes`;
  // U+FFFD is what a name in another encoding decodes to, so it could stand for many files.
  if (!path.isWellFormed() || path.includes('\ufffd')) return 'is not valid Unicode';
  return undefined;
}

function linkOnTheWay(path: string, kindAt: KindAt): string | undefined {
  for (const step of [...ancestorsOf(path), path]) {
    const kind = kindAt(step);
    if (kind === 'symlink' || kind === 'submodule')
      return step === path ? `is a ${kind}` : `passes through the ${kind} ${step}`;
  }
  return undefined;
}

/** The policy, the evidence and a team's schema. */
export function isReserved(path: string, policy: Policy): boolean {
  const folded = foldCase(path);
  const [top = ''] = folded.split('/', 1);
  return (
    top === EVIDENCE_FOLDER ||
    top.startsWith('.gaterc') ||
    Object.values(policy.contracts).some(({ schema }) => schema !== undefined && foldCase(schema) === folded)
  );
}
