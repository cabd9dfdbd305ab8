import js from '@eslint/js';
import { defineConfig } from 'eslint/config';
import { createNodeResolver, importX } from 'eslint-plugin-import-x';
import tseslint from 'typescript-eslint';

/** A folder imports only from the rows below its own. See docs/architecture.md. */
const LAYERS = [
  ['cli'],
  ['http'],
  ['tools'],
  ['report', 'selftest'],
  ['workflows'],
  ['advice'],
  ['providers'],
  ['runs'],
  ['workspaces'],
  ['records'],
  ['hub'],
  ['agents'],
  ['policy', 'git'],
  ['process'],
  ['parsers', 'config'],
  ['common'],
];

const zones = LAYERS.flatMap((row, index) =>
  row.map((folder) => ({
    target: `src/${folder}`,
    from: [
      ...LAYERS.slice(0, index + 1)
        .flat()
        .filter((other) => other !== folder)
        .map((other) => `src/${other}`),
      'scripts',
    ],
  })),
);

export default defineConfig(
  { ignores: ['dist', 'coverage', '**/node_modules', 'fixtures/release-*'] },
  js.configs.recommended,
  tseslint.configs.recommended,
  { languageOptions: { globals: { process: 'readonly', console: 'readonly', URL: 'readonly', Buffer: 'readonly' } } },
  {
    files: ['src/**/*.ts', 'scripts/**/*.ts'],
    extends: [tseslint.configs.strictTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      '@typescript-eslint/explicit-function-return-type': ['error', { allowExpressions: true }],
      '@typescript-eslint/restrict-template-expressions': ['error', { allowNumber: true }],
      '@typescript-eslint/no-confusing-void-expression': [
        'error',
        { ignoreArrowShorthand: true, ignoreVoidReturningFunctions: true },
      ],
      '@typescript-eslint/no-unused-vars': ['error', { ignoreRestSiblings: true }],
    },
  },
  {
    files: ['src/**/*.ts'],
    plugins: { 'import-x': importX },
    settings: {
      'import-x/extensions': ['.ts'],
      'import-x/resolver-next': [createNodeResolver({ extensionAlias: { '.js': ['.ts', '.js'] } })],
    },
    rules: {
      'import-x/no-restricted-paths': ['error', { zones }],
      'import-x/no-cycle': ['error', { ignoreExternal: true }],
      'import-x/order': [
        'error',
        { groups: ['builtin', 'external', 'parent', 'sibling'], alphabetize: { order: 'asc' } },
      ],
      // Stdout carries only protocol.
      'no-console': 'error',
    },
  },
  { files: ['test/**/*.ts'], rules: { '@typescript-eslint/no-explicit-any': 'off' } },
);
