/** Loaded on first use: most commits that a hook sees have no receipt yet, and need no hash. */
// biome-ignore lint/style/noRestrictedGlobals: this only loads a module
export const crypto = () => process.getBuiltinModule('node:crypto');
