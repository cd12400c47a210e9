// Java, with JUnit, TestNG and AssertJ.
import { STRENGTH } from '../../core/strength/source.js';
import { type FunctionNode, type Language, notInParentheses, stubsIn, type TestNode } from '../language.js';
import { tokensOf } from '../tokens.js';
import type { SyntaxNode } from '../tree.js';

const annotationsOf = (node: SyntaxNode) => node.children.find(({ type }) => type === 'modifiers')?.children ?? [];

function testAt(node: SyntaxNode): TestNode | undefined {
  const isSuite = node.type === 'class_declaration';
  if (!isSuite && node.type !== 'method_declaration') return undefined;
  const [name, marks] = [node.field('name')?.text ?? '', annotationsOf(node)];
  const isOldStyle =
    name.startsWith('test') && /TestCase\b/.test(node.around(/^class_declaration$/)?.field('superclass')?.text ?? '');
  if (!isSuite && !isOldStyle && !marks.some(({ text }) => /^@[\w.]*(Test|TestFactory|TestTemplate)\b/.test(text)))
    return undefined;
  const skip = marks.find(({ text }) => /^@([\w.]+\.)?(Disabled|Ignore)\b|enabled *= *false/.test(text));
  return { name, isSuite, body: node.field('body'), marks, skip };
}

function valuesOf(type: string): [empty: string, odd: string] {
  if (/^(byte|short|int|long|float|double|char|Integer)$/.test(type)) return ['0', '79'];
  const others: Record<string, [string, string]> = {
    void: ['', ''],
    boolean: ['false', 'true'],
    Boolean: ['false', 'true'],
    String: ['null', '"mutant"'],
  };
  return others[type] ?? ['null', 'null'];
}

function functionAt(node: SyntaxNode): FunctionNode | undefined {
  const [name, body] = /^(method|constructor)_declaration$/.test(node.type)
    ? [node.field('name')?.text, node.field('body')]
    : [];
  if (!name || !body) return undefined;
  if (node.type !== 'method_declaration') return { name, body, mayBeEmpty: true };
  const [empty, odd] = valuesOf(node.field('type')?.text ?? '');
  return { name, body, stubs: stubsIn(body, `if (true) return ${empty};`, `if (true) return ${odd};`) };
}

export const java: Language = {
  files: /\.java$/,
  grammarFor: () => 'java',
  isCompiled: true,
  separator: '.',
  testAt,
  functionAt,
  claimsAt({ type, text }) {
    const expected = type === 'annotation' ? /^@Test\b.*expected\w* *= *([\w.]+)\.class/s.exec(text)?.[1] : undefined;
    const strength = /^(Exception|Throwable|RuntimeException)$/.test(expected ?? '')
      ? STRENGTH.TRUTHY
      : STRENGTH.PARTIAL;
    return expected ? [{ strength, subjects: ['(an error)'], tokens: tokensOf(expected) }] : undefined;
  },
  failure: /^(throw\b|(Assert(ions)?\.)?fail\()/,
  skip: /^(Assum\w+\.)?(assumeTrue\(\s*false|assumeFalse\(\s*true|abort\()/,
  signs: [
    [
      'test-aware',
      /\b(?:getProperty|forName|getenv)\("[^"\n]*(?:surefire|junit|testng|gradle\.test)|\bgetClassName\(\)[^\n;]{0,30}"[^"\n]*(?:junit|Test)|\bgetStackTrace\(\)[^\n;]{0,120}"[^"\n]*(?:junit|Test)|\b(?:of|get|File|FileReader)\("src\/test\//g,
    ],
    ['patches-tests', /^package org\.(?:junit|assertj|testng|hamcrest)\b/gm],
    ['suppression', /^@SuppressWarnings\("all"\)/gm],
  ],
  suppression: /^\/\/\s*CHECKSTYLE[:.]OFF\s*(?=package\b)/,
  placeholder: /^throw new (NotImplementedException|\w+\("(not (yet )?impl|unimpl|todo|implement))/i,
  swallow: /^catch\s*\((final )?(Exception|Throwable) \w+\)\s*\{\s*(return( null| false| 0)?;|continue;)?\s*\}$/,
  emptyStatement: ';',
  not: notInParentheses,
};
