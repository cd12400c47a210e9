import { join, relative } from 'node:path';
import { ancestorsOf } from '../core/plan/paths.js';
import { coveredPaths } from '../core/policy/globs.js';
import { realLocation } from '../system/files.js';
import { presetsOf } from './presets/known.js';
import type { Preset } from './presets/preset.js';
import type { Project } from './project.js';

/** One project of a repository. */
export interface FoundProject {
  /** From the repository's root, which is the empty string. */
  folder: string;
  project: Project;
  /** Absent for a kind of project that gate does not know. */
  preset?: Preset;
}

const MANIFEST =
  /(^|\/)(package\.json|pyproject\.toml|setup\.py|requirements\.txt|manage\.py|go\.mod|Cargo\.toml|CMakeLists\.txt|pom\.xml|build\.gradle(\.kts)?)$/;
const NOT_A_PROJECT =
  /(^|\/)(\.[^/]*|tests?|testdata|_*fixtures?_*|examples?|samples?|docs?|templates?|vendor|third_party|node_modules|bench(marks?)?)\//;
const MAX_DEPTH = 3;

const folderOf = (file: string) => ancestorsOf(file).at(-1) ?? '';
const isBelow = (outer: string, inner: string) => outer !== inner && (outer === '' || inner.startsWith(`${outer}/`));

export function projectAt({ root, files, read }: Project, folder: string): Project {
  if (folder === '') return { root, files, read };
  const above = files.filter((file) => isBelow(folderOf(file), folder));
  return {
    root: join(root, folder),
    files: files.flatMap((file) => (isBelow(folder, file) ? file.slice(folder.length + 1) : [])),
    filesAbove: above.map((file) => relative(folder, file)),
    read: (file) => read(join(folder, file)),
  };
}

/** The folder of the project that the user stands in. */
export function nearestProjectFolder({ root, files }: Project, cwd: string): string {
  const folders = new Set(files.filter((file) => MANIFEST.test(file) && !NOT_A_PROJECT.test(file)).map(folderOf));
  return ancestorsOf(`${relative(root, realLocation(cwd))}/`).findLast((folder) => folders.has(folder)) ?? '';
}

/** The projects in and below a folder. The first is the main one: nearest to that folder, then the largest. */
export function findProjects(repository: Project, start: string): [FoundProject, ...FoundProject[]] {
  const manifests = repository.files.filter((file) => MANIFEST.test(file) && !NOT_A_PROJECT.test(file));
  const nested = [...new Set(manifests.map(folderOf))].filter(
    (folder) => isBelow(start, folder) && folder.split('/').length <= MAX_DEPTH,
  );
  const all = [start, ...nested].flatMap((folder) => {
    const project = projectAt(repository, folder);
    return presetsOf(project).map((preset) => ({ folder, project, preset }));
  });
  // Python's tests alone make a folder a project, unless they belong to one below it.
  const borrowsTests = ({ folder, preset }: (typeof all)[number]) =>
    preset.kind === 'python' &&
    !manifests.some((file) => folderOf(file) === folder && /\.(toml|py|txt)$/.test(file)) &&
    all.some((other) => other.preset.kind === 'python' && isBelow(folder, other.folder));
  const runnable = all.filter((found) => found.preset.test && !borrowsTests(found));
  // A workspace's own test command covers its members. Go's stops at a module's edge.
  const outermost = runnable.filter(
    ({ folder, preset: { kind } }) =>
      kind === 'go' || !runnable.some((other) => other.preset.kind === kind && isBelow(other.folder, folder)),
  );
  const weight = ({ project, preset }: (typeof all)[number]) =>
    project.files.filter((file) => preset.extensions.includes(file.replace(/.*\./, ''))).length;
  const [main, ...others] = outermost.toSorted(
    (a, b) => Number(b.folder === start) - Number(a.folder === start) || weight(b) - weight(a),
  );
  if (!main)
    return [all.find(({ folder }) => folder === start) ?? { folder: start, project: projectAt(repository, start) }];
  const hasTests = ({ project, preset }: (typeof all)[number]) =>
    preset.kind === 'rust' ||
    project.files
      .filter(coveredPaths(preset.testPaths))
      .some((file) => preset.extensions.includes(file.replace(/.*\./, '')));
  return [main, ...others.filter(hasTests)];
}
