// What gate reads from a change before it runs anything. No command stops there, so this bundles that part alone.
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { build } from 'esbuild';
import { PROJECT } from './scene.js';

const outfile = join(PROJECT, `node_modules/.cache/reading-${process.pid}.mjs`);
const contents = `
  export { inRepository } from './git/context.js';
  export { RequestScope, SILENT } from './system/request.js';
  export { readChange } from './testing/read-change.js';
  export { needsPerson } from './core/strength/suspects.js';
  export { presetsOf } from './setup/presets/known.js';
  export { askOfCommit } from './setup/project.js';`;
await build({
  stdin: { contents, resolveDir: join(PROJECT, 'src') },
  outfile,
  bundle: true,
  format: 'esm',
  platform: 'node',
  packages: 'external',
  define: { 'import.meta.dirname': JSON.stringify(join(PROJECT, 'dist')) },
});
const gate = await import(outfile);
rmSync(outfile);

export const { needsPerson } = gate;

/** Gives `work` a function that reads one commit against its parent, with the test paths that `init` would write. */
export function readingIn(folder, work) {
  return gate.inRepository(new gate.RequestScope(gate.SILENT), folder, async ({ repository }) => {
    const { objects, differ } = repository;
    const head = (await objects.info('HEAD')).id;
    const presets = await gate.askOfCommit(repository, head, folder, gate.presetsOf);
    const settings = { testPaths: ['**/{test,tests}/**', ...presets.flatMap(({ testPaths }) => testPaths)] };
    return work(async (id) => {
      const commit = await objects.commit(id);
      const parent = await objects.commit(commit.parents[0]);
      const edits = await differ.between(parent.tree, commit.tree);
      return gate.readChange(repository, { settings, edits, baseCommit: parent.id });
    });
  });
}
