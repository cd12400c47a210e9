import type { TestsClaim } from '../generated/types.js';
import { sha256 } from '../objects/ids.js';

/** A receipt holds 1 MiB, so each list of test ids gets a share of that. */
const LIST_BYTES = 100_000;
const MAX_IDS = 1000;

type ListName = 'proving' | 'unloadable' | 'retired' | 'removed' | 'quarantined' | 'alreadyFailing' | 'flaky';

/** What a session has shown of the tests, with every list whole. */
export interface TestFindings extends Record<ListName, string[]> {
  passed: number;
  skipped: number;
  /** The patterns that excused a test. */
  quarantine: string[];
  /** Edited files from which the runner collects tests, beyond `testPaths`. */
  collected: string[];
}

export const hashOfList = (ids: string[]) => sha256(JSON.stringify(ids));

/** As a receipt has it. */
export function testsClaimOf({ passed, skipped, quarantine, collected, ...lists }: TestFindings): TestsClaim {
  const { quarantined, unloadable, alreadyFailing, flaky, ...always } = lists;
  const claim: TestsClaim = { passed, skipped, proving: [], retired: [], removed: [] };
  const wanted = {
    ...always,
    ...(unloadable.length > 0 && { unloadable }),
    ...(quarantine.length > 0 && { quarantined }),
    ...(flaky.length > 0 && { flaky }),
    ...(alreadyFailing.length > 0 && { alreadyFailing }),
  };
  for (const [name, ids] of Object.entries(wanted)) {
    const kept = cutList(ids);
    Object.assign(
      claim,
      { [name]: kept },
      kept.length < ids.length && { [`${name}Count`]: ids.length, [`${name}Sha256`]: hashOfList(ids) },
    );
  }
  return { ...claim, ...(quarantine.length > 0 && { quarantine }), ...(collected.length > 0 && { collected }) };
}

/** What several test commands have shown between them. */
export function allTestFindings([first, ...others]: TestFindings[]): TestFindings | undefined {
  if (!first) return undefined;
  const all = [first, ...others];
  const merged = Object.entries(first).map(([key, value]) => {
    const values = all.map((findings) => findings[key as keyof TestFindings]);
    return [
      key,
      Array.isArray(value)
        ? [...new Set(values.flat())].sort()
        : values.reduce((sum: number, count) => sum + Number(count), 0),
    ];
  });
  return Object.fromEntries(merged);
}

function cutList(ids: string[]): string[] {
  let bytes = 0;
  return ids.slice(0, MAX_IDS).filter((id) => {
    bytes += Buffer.byteLength(JSON.stringify(id));
    return bytes <= LIST_BYTES;
  });
}

/** How many there are, whether or not the list was cut. */
export const fullCountOf = (claim: TestsClaim, name: ListName) => claim[`${name}Count`] ?? claim[name]?.length ?? 0;
