import type { Project } from '../project.js';
import { cmake, go, gradle, maven, rust } from './compiled.js';
import { node } from './node.js';
import type { Preset } from './preset.js';
import { python } from './python.js';

/** Every kind of project that a folder is. */
export const presetsOf = (project: Project): Preset[] =>
  [node, python, go, rust, cmake, maven, gradle].flatMap((recogniser) => recogniser(project) ?? []);
