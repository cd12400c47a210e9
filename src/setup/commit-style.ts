import type { CommitStyle } from '../core/generated/types.js';
import type { Project } from './project.js';

/** Where a project says how its commit messages must look. */
const SETTINGS =
  /(^|\/)(\.commitlintrc(\.\w+)?|commitlint\.config\.\w+|\.husky\/commit-msg)$|^(package\.json|\.?lefthook\.ya?ml|\.pre-commit-config\.yaml|\.gitlint|\.github\/(dco\.yml|workflows\/.*)|(\.github\/|docs\/)?CONTRIBUTING(\.\w+)?|DCO(\.\w+)?)$/;

const CONVENTIONAL = /commitlint|conventional-pre-commit|commitizen-tools/;
const SIGN_OFF = /signed-off-by|certificate of origin|\bDCO\b|git commit (-s|--signoff)\b/i;

/** What gate's own messages need to pass the project's message linter. Undefined if it has no such rule. */
export function commitStyleOf({ files, read }: Project): CommitStyle | undefined {
  const text = files
    .filter((file) => SETTINGS.test(file))
    .map((file) => `${file}\n${read(file)}`)
    .join('\n');
  const style = {
    ...(CONVENTIONAL.test(text) && { prefix: 'chore: ' }),
    ...(SIGN_OFF.test(text) && { signOff: true }),
  };
  return Object.keys(style).length > 0 ? style : undefined;
}
