export interface CommitNode {
  id: string;
  tree: string;
  parents: string[];
}

/** A commit that adds a change's plan or writes its receipt or its approval. */
export interface EvidenceEvent {
  commit: string;
  id: string;
  kind: 'plan' | 'receipt';
}

/** A change as it lies in history. */
export interface ChangeRange {
  id: string;
  /** From the commit that adds the plan to the last that writes the receipt or the approval, parents first. */
  nodes: CommitNode[];
  last: CommitNode;
  /** False for a receipt whose plan was not added within the graph. */
  planned: boolean;
}

/** A set of commits, parents first. That order bounds every search: no ancestor comes after its descendant. */
export class CommitGraph {
  private readonly positions: Map<string, number>;
  private readonly mergesByParent = new Map<string, CommitNode[]>();

  constructor(readonly nodes: CommitNode[]) {
    this.positions = new Map(nodes.map(({ id }, position) => [id, position]));
    for (const merge of nodes.filter(({ parents }) => parents.length > 1)) {
      for (const parent of merge.parents) {
        this.mergesByParent.set(parent, [...(this.mergesByParent.get(parent) ?? []), merge]);
      }
    }
  }

  /** The merges that bring `commit` into another line, directly or after updates from outside the graph. */
  mergesOf(commit: string): CommitNode[] {
    const merges = new Set<CommitNode>();
    // A merge with the target as its first parent is an update or a landing: the two look alike.
    const tips = new Map([[commit, { mayHaveLanded: false }]]);
    for (const [tip, { mayHaveLanded }] of tips) {
      for (const merge of this.mergesByParent.get(tip) ?? []) {
        const others = merge.parents.filter((parent) => parent !== tip && this.has(parent));
        // A side that has the commit already holds later work, which may change the same files.
        if (others.some((parent) => this.between(commit, parent).length > 0)) continue;
        const mergesIntoTip = merge.parents[0] === tip;
        // What is merged into the line where it has landed is people's work.
        if (!(mayHaveLanded && mergesIntoTip)) merges.add(merge);
        if (others.length === 0) tips.set(merge.id, { mayHaveLanded: mayHaveLanded || !mergesIntoTip });
      }
    }
    return [...merges];
  }

  has(commit: string): boolean {
    return this.positions.has(commit);
  }

  /** The commits that descend from `first` and lead to `last`, both included. None if there is no such way. */
  between(first: string, last: string): CommitNode[] {
    const floor = this.positions.get(first) ?? Number.POSITIVE_INFINITY;
    const reached = new Set([this.positions.get(last) ?? -1]);
    for (const position of reached) {
      for (const parent of this.nodes[position]?.parents ?? []) {
        const parentPosition = this.positions.get(parent) ?? -1;
        if (parentPosition >= floor) reached.add(parentPosition);
      }
    }
    const descendants = new Set<string>();
    return [...reached]
      .sort((a, b) => a - b)
      .flatMap((position) => this.nodes[position] ?? [])
      .filter(
        ({ id, parents }) => (id === first || parents.some((parent) => descendants.has(parent))) && descendants.add(id),
      );
  }

  /** `events` come in the graph's order, a commit's plan before its receipt. An id may be used again later. */
  changeRanges(events: EvidenceEvent[]): ChangeRange[] {
    const found: { id: string; first: string; last: string; planned: boolean }[] = [];
    const foundById = new Map<string, typeof found>();
    const leadsTo = (from: string, to: string) => this.between(from, to).length > 0;
    for (const { commit, id, kind } of events) {
      const namesakes = foundById.get(id) ?? [];
      const owner = kind === 'receipt' ? namesakes.findLast(({ first }) => leadsTo(first, commit)) : undefined;
      if (owner && leadsTo(owner.last, commit)) {
        owner.last = commit;
        continue;
      }
      // Two lines that each sign the same plan are two changes: neither may hide behind the other.
      const range = owner ? { ...owner, last: commit } : { id, first: commit, last: commit, planned: kind === 'plan' };
      found.push(range);
      foundById.set(id, [...namesakes, range]);
    }
    return found.flatMap(({ id, first, last, planned }) => {
      const nodes = this.between(first, last);
      return nodes.slice(-1).map((lastNode) => ({ id, nodes, last: lastNode, planned }));
    });
  }
}
