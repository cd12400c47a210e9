import { isDocument } from '../runs/hunks.js';
import { allowedPaths } from './globs.js';
import { type Contract, DEFAULT_CONTRACT, type Policy } from './policy.js';

const folderOf = ({ cwd = '.' }: Contract) => (cwd === '.' ? '' : cwd.replace(/\/?$/, '/'));

/**
 * The contract for each project that these paths touch. A project is a folder and a test runner. Of its contracts the
 * `startContract` counts, or else one that is for open work.
 */
export function contractsTouchedBy(
  { contracts, startContract = DEFAULT_CONTRACT }: Policy,
  paths: string[],
): Record<string, Contract> {
  const rank = ([name, { amendable }]: [string, Contract]) => (name === startContract ? 0 : amendable ? 1 : 2);
  const projects: [string, Contract][] = [];
  for (const [name, contract] of Object.entries(contracts).sort((a, b) => rank(a) - rank(b))) {
    const isCovered = ([, other]: [string, Contract]) =>
      folderOf(other) === folderOf(contract) &&
      (typeof contract.results !== 'string' || typeof other.results !== 'string' || other.results === contract.results);
    if (!projects.some(isCovered)) projects.push([name, contract]);
  }
  const folders = projects.map(([, contract]) => folderOf(contract)).sort((a, b) => b.length - a.length);
  const homeOf = (path: string) => folders.find((folder) => path.startsWith(folder));
  const [homes, shared] = [new Set(paths.map(homeOf)), paths.filter((path) => !homeOf(path))];
  // Any project may import code that lies in none of them.
  if (paths.some((path) => homeOf(path) === undefined && !isDocument(path))) return Object.fromEntries(projects);
  const touched = projects.filter(
    ([, contract]) => homes.has(folderOf(contract)) || shared.some(allowedPaths(contract.paths)),
  );
  return Object.fromEntries(touched.length > 0 ? touched : projects.slice(0, 1));
}
