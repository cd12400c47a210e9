import { branchOf, planPathOf } from '../../core/evidence/files.js';
import { refusal } from '../../core/findings.js';
import { changesIn } from '../../facts/range.js';
import { bottomTarget, resolveTarget } from '../../facts/target/target.js';
import { commitsTouching, contains } from '../../git/read/history.js';
import { baseSettingOf } from '../../git/read/refs.js';
import { plainBranchName, type Revision } from '../../git/read/revision.js';
import type { Repository } from '../../git/repository.js';
import { latestTwin } from '../branches/remote.js';

export interface NewBase {
  /** What the change should build on. */
  onto: Revision;
  /** That is the branch of a change below this one. */
  isParent: boolean;
  /** The commits that it builds on now, if `onto` has their work under other ids. Then no merge will do. */
  rewritten?: string[];
}

/** A stacked change builds on its parent until that has landed, in whatever way. */
export async function newBaseOf(repository: Repository, head: Revision, base: string | undefined): Promise<NewBase> {
  const bottom = base === undefined ? await bottomTarget(repository, head) : await resolveTarget(repository, { base });
  const { graph, changes } = await changesIn(repository, { include: [head.commit], exclude: [bottom.commit] });
  const own = changes.at(-1);
  const parent = changes.findLast(({ id }) => id !== own?.id);
  if (!own?.nodes[0] || !parent) {
    const onto = await resolveTarget(repository, { base, branch: head.branch, head: head.commit });
    return { onto, isParent: false };
  }
  const line = graph.between(own.nodes[0].id, head.commit);
  const onLine = new Set(line.map(({ id }) => id));
  const below = line.flatMap(({ parents }) => parents.filter((commit) => !onLine.has(commit)));
  // Its folder may have been deleted since, so history is searched.
  const landings = await commitsTouching(repository, parent.nodes[0]?.id ?? '', bottom.commit, [planPathOf(parent.id)]);
  if (landings.length > 0) return { onto: bottom, isParent: false, rewritten: below };

  const recorded = await repository.setting(baseSettingOf(head.branch ?? ''));
  const name = recorded && (await plainBranchName(repository, recorded));
  const onto = await latestTwin(repository, name && name !== bottom.branch ? name : branchOf(parent.id));
  if (!onto || base !== undefined)
    throw refusal('several-plans', `${head.name} builds on the change ${parent.id}, which ${bottom.name} lacks`, {
      hint: 'land that change first, or name its branch with --base.',
    });
  for (const commit of below.filter((id) => graph.has(id)))
    if (!(await contains(repository, onto.commit, commit))) return { onto, isParent: true, rewritten: below };
  return { onto, isParent: true };
}
