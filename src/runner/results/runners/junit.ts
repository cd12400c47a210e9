import { junitReports } from '../junit-xml.js';
import type { Runner } from '../runner.js';

export const junitRunner = (pattern: string): Runner => ({ canNarrow: false, step: 'any', ...junitReports(pattern) });
