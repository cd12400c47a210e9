// The manual's reference pages, made from the code and the schemas. `npm run docs` writes them, and a test compares.
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { gateProgram } from '../src/cli/main.ts';
import { EXIT_NAMES, EXPLANATIONS } from '../src/core/explanation.ts';

const ROOT = join(import.meta.dirname, '..');

const code = (text) => `\`${text}\``;
const sentence = (text) => text.replace(/^[a-z]/, (letter) => letter.toUpperCase()).replace(/(?<![.])$/, '.');
const plain = (text) => text.replace(/`[^`]*`|[*<]/g, (found) => (found.length > 1 ? found : `\\${found}`));
const row = (cells) => `| ${cells.map((cell) => plain(cell).replaceAll('|', '\\|')).join(' | ')} |`;
const table = (heads, rows) => [heads, heads.map(() => '---'), ...rows].map(row).join('\n');
const page = (...blocks) => `<!-- Written by \`npm run docs\`. -->\n\n${blocks.flat(2).filter(Boolean).join('\n\n')}\n`;

function commandsPage() {
  const leaves = gateProgram().commands.flatMap((command) =>
    command.commands.length > 0 ? command.commands : command,
  );
  const nameOf = (command) => (command.parent ? `${nameOf(command.parent)} ${command.name()}` : command.name());
  const sectionOf = (command) => {
    let help = '';
    command.configureOutput({ writeOut: (text) => (help += text) }).outputHelp();
    const flags = command.options
      .filter(({ long }) => long !== '--json')
      .map(({ flags: spelling, description, argChoices }) => [
        code(spelling),
        sentence(description) + (argChoices ? ` One of ${argChoices.map(code).join(', ')}.` : ''),
      ]);
    return [
      `## ${nameOf(command)}`,
      `${code(`${nameOf(command)} ${command.usage()}`)}`,
      sentence(command.description()),
      `\`\`\`sh\n${help.split('Example:\n')[1].replace(/^ +/gm, '')}\`\`\``,
      flags.length > 0 && table(['flag', 'meaning'], flags),
    ];
  };
  const link = (command) => `[${code(nameOf(command))}](#${nameOf(command).replaceAll(' ', '-')})`;
  return page(
    '# Commands',
    'Commands work from any folder of the repository. With `--json`, each prints one JSON object, also for an error.',
    table(
      ['command', 'job'],
      leaves.map((command) => [link(command), sentence(command.description())]),
    ),
    leaves.map(sectionOf),
  );
}

function policyPage() {
  const schema = JSON.parse(readFileSync(join(ROOT, 'schemas/policy.schema.json'), 'utf8'));
  const keysOf = ({ properties, required = [] }, prefix = '') =>
    Object.entries(properties).flatMap(([name, key]) => {
      if (!key.description) throw new Error(`the policy's schema does not describe ${name}`);
      const usual = required.includes(name)
        ? 'required'
        : key.default === undefined
          ? ''
          : code(JSON.stringify(key.default));
      const values = key.enum ?? key.items?.enum ?? key.anyOf?.[0].enum;
      const meaning = sentence(key.description) + (values ? ` Values: ${values.map(code).join(', ')}.` : '');
      return [[code(prefix + name), usual, meaning], ...(key.properties ? keysOf(key, `${name}.`) : [])];
    });
  const { contract, tool, condition } = schema.$defs;
  const parts = {
    'The top level': schema,
    'A contract': contract,
    'A maintenance tool': tool,
    "A tool's condition": condition,
  };
  return page(
    '# Policy keys',
    'Every key of `.gaterc.json`. Any other key is an error. [The policy](../policy.md) shows how they work together.',
    Object.entries(parts).map(([title, part]) => [`## ${title}`, table(['key', 'default', 'meaning'], keysOf(part))]),
  );
}

function codesPage() {
  const sectionOf = (exit) => [
    exit === 0 ? '## Notes' : `## Exit ${exit} means ${EXIT_NAMES[exit]}`,
    exit === 0 && 'A note never changes the exit code. Any code above can be a note too, where it decides nothing.',
    table(
      ['code', 'meaning', 'what to do'],
      EXPLANATIONS.filter((entry) => entry.exit === exit).map((entry) => [
        code(entry.code),
        entry.meaning,
        sentence(entry.hint),
      ]),
    ),
  ];
  return page(
    '# Codes',
    'Each message ends its first line with a code in brackets. `gate explain CODE` prints its entry. Exit 0 means accepted. Where there are several findings, the highest exit wins.',
    [1, 2, 3, 0].map(sectionOf),
  );
}

export const referencePages = () => ({
  'docs/reference/commands.md': commandsPage(),
  'docs/reference/policy-keys.md': policyPage(),
  'docs/reference/codes.md': codesPage(),
});

if (process.argv[1] === import.meta.filename) {
  for (const [file, text] of Object.entries(referencePages())) {
    mkdirSync(dirname(join(ROOT, file)), { recursive: true });
    writeFileSync(join(ROOT, file), text);
  }
}
