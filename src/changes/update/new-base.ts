import { branchOf, idOfBranch, planPathOf } from '../../core/evidence/files.js';
import { refusal } from '../../core/findings.js';
import { firstOffTheLine } from '../../core/judge/rules/history.js';
import type { ChangeRange, CommitNode } from '../../core/objects/commit-graph.js';
import { shellWord } from '../../core/text.js';
import { changesIn } from '../../facts/range.js';
import { bottomTarget, resolveTarget } from '../../facts/target/target.js';
import { commitsIn, commitsTouching, contains } from '../../git/read/history.js';
import { baseSettingOf, changeSettingOf } from '../../git/read/refs.js';
import { plainBranchName, type Revision } from '../../git/read/revision.js';
import type { Repository } from '../../git/repository.js';
import { latestTwin, tipsOf } from '../branches/remote.js';

export interface NewBase {
  /** What the change should build on. */
  onto: Revision;
  /** Present if `onto` has what the change builds on under other ids. Then no merge will do. */
  rewritten?: Rewritten;
}

export interface Rewritten {
  /** The change's own commits. */
  line: CommitNode[];
  /** Their parents outside it. */
  below: string[];
  /** The commits of the changes below, which the branch will no longer have. */
  dropped: string[];
}

/** A stacked change builds on its parent until that has landed, in whatever way. */
export async function newBaseOf(repository: Repository, head: Revision, base: string | undefined): Promise<NewBase> {
  const bottom = base === undefined ? await bottomTarget(repository, head) : await resolveTarget(repository, { base });
  const { graph, changes } = await changesIn(repository, { include: [head.commit], exclude: [bottom.commit] });
  const ownId = (await repository.setting(changeSettingOf(head.branch ?? ''))) ?? idOfBranch(head.branch ?? '');
  const own = changes.findLast(({ id }) => id === ownId) ?? changes.at(-1);
  const others = changes.filter(({ id }) => id !== own?.id);
  const beside = others.find(({ nodes }) => graph.between(nodes[0]?.id ?? '', own?.nodes[0]?.id ?? '').length === 0);
  if (beside)
    throw refusal('several-plans', `${head.name} holds the change ${beside.id} too, and was not started on it`, {
      commit: beside.nodes[0]?.id,
      hint: 'take that change out of the branch, or land it first.',
    });
  const parent = others.at(-1);
  if (!own?.nodes[0] || !parent) {
    const onto = await resolveTarget(repository, { base, branch: head.branch, head: head.commit });
    return { onto };
  }
  const line = graph.between(own.nodes[0].id, head.commit);
  const onLine = new Set(line.map(({ id }) => id));
  const below = line.flatMap(({ parents }) => parents.filter((commit) => !onLine.has(commit)));
  const first = own.nodes[0].id;
  const rewritten = async (onto: Revision): Promise<NewBase> => {
    const dropped = graph.nodes.flatMap(({ id }) => (onLine.has(id) ? [] : id));
    const tips = [first, ...others.map(({ last }) => last.id), ...(await tipsOf(repository, branchOf(parent.id)))];
    const lower = new Set(
      (await commitsIn(repository, { include: tips, exclude: [bottom.commit] })).map(({ id }) => id),
    );
    const isOfLowerChange = (id: string) =>
      lower.has(id) && changes.some(({ nodes }) => graph.between(nodes[0]?.id ?? '', id).length > 0);
    const stray = dropped.find((id) => !isOfLowerChange(id)) ?? firstOffTheLine(line)?.id;
    if (stray === undefined) return { onto, rewritten: { line, below, dropped } };
    throw refusal(
      'history-unsupported',
      `${head.name} needs a rebase, which would drop a commit that belongs to no change`,
      {
        commit: stray,
        hint: `choose its commits yourself, with \`git rebase -i ${shellWord(onto.name)}\`. Then run \`gate update\`.`,
      },
    );
  };
  // Its folder may have been deleted since, so history is searched.
  const hasLanded = async ({ id, nodes }: ChangeRange) =>
    (await commitsTouching(repository, nodes[0]?.id ?? '', bottom.commit, [planPathOf(id)])).length > 0;
  if (await hasLanded(own))
    throw refusal('empty-change', `the change ${own.id} has landed on ${bottom.name}`, {
      hint: 'later work needs a new change. `gate list --prune` removes what has landed.',
    });
  if (await hasLanded(parent)) return rewritten(bottom);

  // The policy is read from the parent, so only the user may name it.
  const recorded = base === undefined && (await repository.setting(baseSettingOf(head.branch ?? '')));
  const name = recorded && (await plainBranchName(repository, recorded));
  const onto = name && name !== bottom.branch ? await latestTwin(repository, name) : undefined;
  if (!onto)
    throw refusal('several-plans', `${head.name} builds on the change ${parent.id}, which ${bottom.name} lacks`, {
      hint: `land that change first, or name its branch: \`gate update ${shellWord(head.name)} --base ${shellWord(branchOf(parent.id))}\`.`,
    });
  for (const commit of below.filter((id) => graph.has(id)))
    if (!(await contains(repository, onto.commit, commit))) return rewritten(onto);
  return { onto };
}
