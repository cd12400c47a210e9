import type { ContractFile } from '../../core/generated/types.js';
import type { Project } from '../project.js';

/** How one kind of project is tested. Its `checks` are candidates: they count only if they pass on the target. */
export interface Preset
  extends Pick<ContractFile, 'link' | 'scratch' | 'generated' | 'setup' | 'network' | 'install' | 'checks'> {
  /** For a contract's name. */
  kind: string;
  name: string;
  /** Absent when the project has none to go by. */
  test?: string;
  testPaths: string[];
  /** Of source files. */
  extensions: string[];
  /** Manifests, lockfiles and runner settings: through these, a change could decide how it is tested. */
  excluded: string[];
}

/** Data, mocks and helpers: an edit there can hide broken code as well as an edit of a test can. */
export const TEST_SUPPORT =
  '**/{testdata,test-data,test_data,__fixtures__,__mocks__,testutil,testutils,test-utils,test_utils}/**';

export type Recogniser = (project: Project) => Preset | undefined;
