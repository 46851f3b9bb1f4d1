// Checks that each script compiles, without running it. Standard input maps each
// name to the first line that the host's grammar could not read, or 0.
'use strict';

const { existsSync, readFileSync } = require('node:fs');
const modules = require('node:module');
const { dirname, join, resolve } = require('node:path');
const { pathToFileURL } = require('node:url');
const vm = require('node:vm');

/** @typedef {(from: NodeJS.Require, file: string, text: string) => Promise<(() => unknown) | undefined>} Compiler */

/**
 * The compilers that a project may have for what Node cannot read itself.
 * Each throws, or returns nothing, if the project lacks it.
 * @type {Compiler[]}
 */
const compilers = [
  async (from, file, text) => {
    const ts = from('typescript');
    if (!ts.createSourceFile || text.includes('@flow')) return undefined;
    return () => {
      const source = ts.createSourceFile(file, text, ts.ScriptTarget.Latest);
      const [problem] = source.parseDiagnostics;
      if (!problem) return;
      const { line } = source.getLineAndCharacterOfPosition(problem.start);
      throw new Error(`line ${line + 1}: ${ts.flattenDiagnosticMessageText(problem.messageText, '\n')}`);
    };
  },
  async (from, file, text) => {
    const parser = through(from, 'jest', '@jest/core', 'jest-snapshot', '@babel/core')('@babel/parser');
    const types = /\.[cm]?tsx?$/.test(file) ? ['typescript', { dts: /\.d\.[cm]?ts$/.test(file) }] : 'flow';
    const plugins = [types, 'decorators-legacy', 'exportDefaultFrom', ...(/\.[cm]?ts$/.test(file) ? [] : ['jsx'])];
    return () => parser.parse(text, { sourceType: 'unambiguous', plugins });
  },
  async (from, file, text) => {
    const vite = await import(pathToFileURL(through(from, 'vitest/package.json').resolve('vite')).href);
    const transform = vite.transformWithOxc ?? vite.transformWithEsbuild ?? vite.default.transformWithEsbuild;
    return () => transform(text, file.replace(/\.js$/, '.jsx'));
  },
  async (from, file, text) => {
    const esbuild = through(from, 'tsx/package.json')('esbuild');
    return () => esbuild.transformSync(text, { loader: /\.[cm]?ts$/.test(file) ? 'ts' : 'tsx' });
  },
  async (_, file, text) => {
    /** @type {any} */
    const { stripTypeScriptTypes } = modules;
    return stripTypeScriptTypes && /\.[cm]?ts$/.test(file) ? () => stripTypeScriptTypes(text, { mode: 'transform' }) : undefined;
  },
];

/**
 * @param {NodeJS.Require} from
 * @param {string[]} chain each a dependency of the one before
 */
function through(from, ...chain) {
  return chain.reduce((above, name) => modules.createRequire(above.resolve(name)), from);
}

/**
 * @param {string} folder
 * @returns {boolean} whether the nearest package.json makes its scripts ES modules
 */
function holdsModules(folder) {
  const manifest = join(folder, 'package.json');
  if (existsSync(manifest)) return /"type"\s*:\s*"module"/.test(readFileSync(manifest, 'utf8'));
  return folder !== '.' && holdsModules(dirname(folder));
}

// V8's words for code that it has read and that no compiler would mend.
const beyondMending = /strict mode(?! reserved)|already been declared|Duplicate export|Illegal (return|break|continue)|Undefined label/i;

/**
 * @param {string} file
 * @param {string} text
 * @returns {string} V8's complaint, if the text is neither kind of module
 */
function complaintOfNode(file, text) {
  try {
    if (!file.endsWith('.cjs')) {
      new vm.SourceTextModule(text);
      return '';
    }
  } catch (error) {
    if (file.endsWith('.mjs') || holdsModules(dirname(file)) || /^(import|export)\b/m.test(text)) return String(error);
  }
  try {
    vm.compileFunction(text.replace(/^\uFEFF?#!/, '//'), [], { filename: file });
    return '';
  } catch (/** @type {any} */ error) {
    return error.stack.split('\n    at ')[0];
  }
}

/**
 * @param {string} file
 * @param {number} unreadLine
 * @returns {Promise<string>} why it does not compile
 */
async function check(file, unreadLine) {
  const text = readFileSync(file, 'utf8');
  const forNode = !/\.([cm]?ts|[jt]sx)$/.test(file);
  const complaint = forNode ? complaintOfNode(file, text) : '';
  if (forNode && (!complaint || beyondMending.test(complaint))) return complaint;
  for (const compiler of compilers) {
    const compile = await compiler(modules.createRequire(resolve(file)), file, text).catch(() => undefined);
    if (!compile) continue;
    try {
      await compile();
      return '';
    } catch (/** @type {any} */ error) {
      return error.message;
    }
  }
  // JSX is for a bundler that the tests do not install.
  if (forNode && !(complaint.includes("Unexpected token '<'") && /<\/|\/>/.test(text))) return complaint;
  return unreadLine && !text.includes('@flow') ? `line ${unreadLine}: syntax error` : '';
}

async function main() {
  for (const [file, unreadLine] of Object.entries(JSON.parse(readFileSync(0, 'utf8')))) {
    const complaint = await check(file, unreadLine);
    if (complaint) {
      console.log(`${file} does not compile:\n${complaint}`);
      process.exitCode = 1;
    }
  }
}

void main();
