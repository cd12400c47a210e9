import { createHash } from 'node:crypto';
import { envelopeOf } from '../support/receipts.js';
import { Scene } from '../support/scene.js';

/** The sample project with this many files in all, a hundred to a folder. */
export function projectOf(count, contract) {
  const scene = new Scene().project({ contract });
  const files = Array.from({ length: count - 4 }, (_, n) =>
    inline(`lib/d${Math.floor(n / 100)}/f${n}.txt`, `file ${n}\n`),
  );
  scene.gitWithInput(commitHeader('main', 'Fill', 'refs/heads/main^0') + files.join(''), 'fast-import', '--quiet');
  scene.git('reset', '-q', '--hard');
  return scene;
}

const data = (text) => `data ${Buffer.byteLength(text)}\n${text}\n`;
const inline = (path, text) => `M 100644 inline ${path}\n${data(text)}`;

let clock = 1_700_000_000;

function commitHeader(branch, message, from) {
  return `commit refs/heads/${branch}\ncommitter Tester <tester@example.com> ${clock++} +0000\n${data(message)}from ${from}\n`;
}

const objectId = (type, body) => createHash('sha1').update(`${type} ${body.length}\0`).update(body).digest('hex');
const treeId = (entries) =>
  objectId(
    'tree',
    Buffer.concat(entries.flatMap(([mode, name, id]) => [Buffer.from(`${mode} ${name}\0`), Buffer.from(id, 'hex')])),
  );

/**
 * A history of signed changes, every second one landed by a merge commit, with the evidence deleted after each
 * thousand. It is made with git and node:crypto alone, since ten thousand real runs would take hours.
 */
export function historyOf(count) {
  const scene = new Scene().project({ files: { 'value/now.txt': '0\n' }, contract: { paths: ['value/**'] } });
  const root = scene
    .git('ls-tree', 'main')
    .split('\n')
    .map((line) => line.split(/\s/))
    .map(([mode, , id, name]) => [mode.replace(/^0/, ''), name, id]);
  const state = (text) => objectId('blob', Buffer.from(text));
  const store = [];
  let tip = scene.git('rev-parse', 'main');

  const commit = (tree, parents, message) => {
    const who = `Tester <tester@example.com> ${clock++} +0000`;
    const text = `tree ${tree}\n${parents.map((id) => `parent ${id}\n`).join('')}author ${who}\ncommitter ${who}\n\n${message}`;
    return {
      id: objectId('commit', Buffer.from(text)),
      header: `commit refs/heads/main\ncommitter ${who}\n${data(message)}from ${parents[0]}\n`,
    };
  };
  const marks = new Map([[tip, tip]]);
  const add = (tree, parents, message, body) => {
    const { id, header } = commit(tree, parents, message);
    marks.set(id, `:${marks.size}`);
    const merge = parents[1] ? `merge ${marks.get(parents[1])}\n` : '';
    store.push(
      header.replace('\n', `\nmark ${marks.get(id)}\n`).replace(/from \w+\n$/, `from ${marks.get(parents[0])}\n`) +
        merge +
        body,
    );
    return id;
  };

  let folders = [];
  for (let n = 1; n <= count; n++) {
    const id = `change-${String(n).padStart(6, '0')}`;
    const [before, content] = [`${n - 1}\n`, `${n}\n`];
    const plan = JSON.stringify({
      goal: `Count up to ${n}`,
      files: [{ path: 'value/now.txt', content }],
      test_command: 'sh spec/add.sh',
    });
    const tested = root.map((entry) =>
      entry[1] === 'value' ? ['40000', 'value', treeId([['100644', 'now.txt', state(content)]])] : entry,
    );
    const receipt = receiptOf(scene, treeId(tested), {
      id,
      planSha256: createHash('sha256').update(plan).digest('hex'),
      baseCommit: tip,
      changes: [{ path: 'value/now.txt', before: `100644 ${state(before)}`, after: `100644 ${state(content)}` }],
    });
    folders.push([
      '40000',
      id,
      treeId([
        ['100644', 'plan.json', state(plan)],
        ['100644', 'receipt.json', state(receipt)],
      ]),
    ]);
    const tree = treeId([['40000', '.gate', treeId(folders)], ...tested]);
    const files =
      inline('value/now.txt', content) +
      inline(`.gate/${id}/plan.json`, plan) +
      inline(`.gate/${id}/receipt.json`, receipt);
    const change = add(tree, [tip], id, files);
    tip = n % 2 === 0 ? add(tree, [tip, change], `Merge ${id}`, files) : change;
    if (n % 1000 === 0) {
      tip = add(treeId(tested), [tip], 'Delete old evidence', 'D .gate\n');
      folders = [];
    }
  }
  scene.gitWithInput(store.join(''), 'fast-import', '--quiet');
  scene.git('repack', '-adq');
  if (scene.git('rev-parse', 'main') !== tip) throw new Error('the history is not the one that was signed');
  return scene;
}

function receiptOf({ signer }, gitTree, claim) {
  const run = (role, exitCode) => ({
    role,
    command: 'sh spec/add.sh',
    exitCode,
    durationMs: 1,
    outputSha256: '0'.repeat(64),
  });
  const rest = {
    contract: 'default',
    runs: [run('fail-first', 1), run('test', 0)],
    sandbox: 'none',
    signedAt: '2026-01-01T00:00:00Z',
    gateVersion: '0.1.0',
  };
  const statement = {
    _type: 'https://in-toto.io/Statement/v1',
    subject: [{ name: 'tree', digest: { gitTree } }],
    predicateType: 'urn:plangate:change:v1',
    predicate: { ...claim, ...rest },
  };
  return JSON.stringify(envelopeOf(statement, signer));
}
