import { isRecord, type Parsed } from '../input/document.js';
import { quote } from '../text.js';

/** Gives each contract the keys of the one that it `extends`. It comes before validation, which fills in defaults. */
export function withInheritedKeys(document: Parsed): Parsed {
  const { value: policy } = document;
  if (!isRecord(policy) || !isRecord(policy.contracts)) return document;
  const written = new Map(Object.entries(policy.contracts));
  const contracts: [string, unknown][] = [];
  for (const [name, own] of written) {
    const lineage = [name];
    let contract = own;
    while (isRecord(contract) && typeof contract.extends === 'string') {
      const { extends: parentName, ...keys } = contract;
      const parent = written.get(parentName);
      const fault = `is not valid: contracts.${lineage.at(-1)} extends ${quote(parentName)}`;
      if (!isRecord(parent)) return { problem: `${fault}, which is no contract` };
      if (lineage.includes(parentName)) return { problem: `${fault}, which makes a cycle` };
      lineage.push(parentName);
      contract = { ...parent, ...keys };
    }
    contracts.push([name, contract]);
  }
  return { value: { ...policy, contracts: Object.fromEntries(contracts) } };
}
