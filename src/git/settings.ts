export type Environment = Record<string, string | undefined>;

export const NO_FILE = '/nonexistent/plangate';

/**
 * Personal settings that would change what gate reads or records. Others are overridden by flags where they matter,
 * or left out altogether by `impersonal`. Those that describe the file system, such as core.fileMode, must stay.
 */
export const PINNED_SETTINGS = [
  // This setting beats GIT_NO_REPLACE_OBJECTS, so both are needed.
  'core.useReplaceRefs=false',
  // rev-list recodes all that it prints, ids included, and commit-tree labels a message with the second.
  'i18n.logOutputEncoding=UTF-8',
  'i18n.commitEncoding=UTF-8',
  // A short id could be taken for another kind of object than the one that the name means.
  'core.disambiguate=none',
  // Marks what gate stages as unchanged, whatever happens to the file.
  'core.ignoreStat=false',
  // `status` and `diff` fail if the file that it names is missing.
  'diff.orderFile=/dev/null',
  'color.ui=never',
];

/** From git 2.54, settings can name hooks too, and `core.hooksPath` does not switch those off. */
export function withoutHooks(settingNames: Iterable<string>): string[] {
  const named = [...settingNames].flatMap((key) => /^hook\.[^=]+(?=\.event$)/.exec(key) ?? []);
  return ['core.hooksPath=/dev/null', ...new Set(named.map((hook) => `${hook}.enabled=false`))];
}

export const PINNED_VARIABLES: Environment = {
  GIT_NO_REPLACE_OBJECTS: '1',
  GIT_GRAFT_FILE: NO_FILE,
  // `app/[id].ts` is a name, not a pattern.
  GIT_LITERAL_PATHSPECS: '1',
  GIT_GLOB_PATHSPECS: undefined,
  GIT_NOGLOB_PATHSPECS: undefined,
  GIT_ICASE_PATHSPECS: undefined,
  // Attributes come from the tree at hand.
  GIT_ATTR_SOURCE: undefined,
  // Otherwise `status` rewrites the index.
  GIT_OPTIONAL_LOCKS: '0',
  // A long-lived git must answer each request at once.
  GIT_FLUSH: '1',
  // Traces on standard error would read as complaints. Only these variables beat the trace2.* settings.
  GIT_TRACE: undefined,
  GIT_TRACE_SETUP: undefined,
  GIT_TRACE_PERFORMANCE: undefined,
  GIT_TRACE_REFS: undefined,
  GIT_TRACE2: '0',
  GIT_TRACE2_EVENT: '0',
  GIT_TRACE2_PERF: '0',
  LC_ALL: 'C',
};
