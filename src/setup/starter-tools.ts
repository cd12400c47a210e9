import type { ToolFile } from '../core/generated/types.js';

const EVERYWHERE: Record<string, ToolFile> = {
  diff_check: {
    effect: 'Checks the working tree for whitespace noise',
    program: 'git',
    arguments: ['diff', '--check'],
  },
};

const CMAKE: Record<string, ToolFile> = {
  compdb_refresh: {
    effect: 'Regenerates compile_commands.json',
    program: 'cmake',
    arguments: ['-S', '.', '-B', 'build', '-DCMAKE_EXPORT_COMPILE_COMMANDS=ON'],
    writes: ['build'],
    // `cmake -N` passes on a broken CMakeLists.txt.
    dryRun: 'cmake -S . -B {tmp}',
    after: [{ exists: 'build/compile_commands.json' }],
  },
  format_dry_run: {
    effect: 'Reports formatting faults in the named files, and writes nothing',
    program: 'clang-format',
    arguments: ['--dry-run', { paths: '**/*.{c,cc,cpp,cxx,h,hh,hpp}' }],
  },
  build_clean: {
    effect: 'Removes generated build files',
    program: 'cmake',
    arguments: ['--build', 'build', '--target', 'clean'],
    writes: ['build'],
    dryRun: 'cmake --build build --target help',
    before: [{ quiet: 'build', seconds: 30 }],
    after: [{ changed: 'build' }],
  },
};

export const starterTools = (files: string[]) => ({ ...EVERYWHERE, ...(files.includes('CMakeLists.txt') && CMAKE) });
