// Jest's `testRunner`: jest-circus, watched from outside the context in which
// a test file and the delivered code run.
'use strict';

const { createRequire } = require('node:module');
const { session, describe } = require('./channel.cjs');
const { assertionsFail, watch, refuseWildcards } = require('./guard.cjs');
const { serve, decline } = require('./orders.cjs');

// Strict package managers let each package see only its own dependencies.
const fromConfig = ['jest', '@jest/core', 'jest-config'].reduce(
  (from, name) => createRequire(from.resolve(name)),
  createRequire(`${process.cwd()}/`),
);
const exported = fromConfig('jest-circus/runner');
const circus = exported.default ?? exported;

/** @type {string | undefined} of the names of the tests that the present order asks for */
let testNamePattern;

/** @type {import('./channel.cjs').Send} the present file's session */
let latest;
// Jest runs `setupFiles`, and what they import, after it has loaded this file and before it calls it.
const checkAssert = watch((kind, details) => latest(kind, details), {});

/** Has Jest, once it has found the test files, run in its own process those that the host orders. */
function runOnOrders() {
  const runner = fromConfig('jest-runner');
  const { prototype } = runner.default ?? runner;
  const { runTests } = prototype;
  prototype.runTests = function (/** @type {any[]} */ tests, /** @type {unknown[]} */ ...rest) {
    const configs = [this._globalConfig, ...tests.map((test) => test.context.config)];
    if (configs.some((config) => config.globalSetup || config.testEnvironment?.includes('/node_modules/') === false)) decline();
    return serve(({ file, pattern }) => {
      testNamePattern = pattern;
      const chosen = tests.filter((test) => test.path === file);
      return runTests.call(this, chosen, ...rest.slice(0, -1), { serial: true });
    });
  };
}

/**
 * @param {any} globalConfig
 * @param {any} config
 * @returns {string | undefined}
 */
function projectOf(globalConfig, config) {
  return config.displayName?.name ?? (globalConfig.projects.length > 1 ? (config.id ?? config.name) : undefined);
}

/**
 * @param {any} test
 * @returns {string[]}
 */
function titlesOf(test) {
  return test.parent ? [...titlesOf(test.parent), String(test.name)] : [];
}

/** @param {any} error circus pairs one with the place where its test was declared */
function wordsFor(error) {
  return describe(Array.isArray(error) ? (error[0] ?? error[1]) : error);
}

/**
 * @param {any} globalConfig
 * @param {any} config
 * @param {any} environment
 * @param {any} runtime
 * @param {string} file
 * @param {unknown[]} rest
 */
module.exports = async function run(globalConfig, config, environment, runtime, file, ...rest) {
  const send = (latest = session(file, projectOf(globalConfig, config)));
  send('begin');
  send('watch');
  checkAssert();
  const { global } = environment;
  // As in a worker: a test of a command line must not find the options that the host added.
  global.process.argv = process.argv.slice(0, 2);
  let checkReplaced = () => {};
  /** @type {unknown} */
  let expect;
  // What each test was declared as, and what has been seen of its last attempt.
  const declared = new WeakMap();
  const attempts = new WeakMap();

  /** @param {any} test */
  const settle = (test) => {
    const { ran, errors } = attempts.get(test);
    const retries = Number(global[Symbol.for('RETRY_TIMES')]) || 0;
    if (test.errors.length > 0 && test.invocations <= retries) return;
    const failures = test.errors.length > 0 ? test.errors : errors;
    const status = failures.length > 0 ? 'failed' : ran ? 'passed' : 'skipped';
    send('test', { titles: titlesOf(test), status, text: failures.map(wordsFor).join('\n') });
  };

  /** @param {any} event */
  const observe = (event) => {
    const { test } = event;
    switch (event.name) {
      case 'setup': {
        const { matchers, customEqualityTesters } = global[Symbol.for('$$jest-matchers-object')];
        expect = event.runtimeGlobals.expect;
        refuseWildcards(matchers, (_, [got, ...wanted]) => [got, wanted]);
        checkReplaced = watch(send, { globalThis: global, expect: matchers, jest: event.runtimeGlobals }, customEqualityTesters);
        break;
      }
      case 'add_test':
        declared.set(event.fn ?? {}, Boolean(event.failing));
        checkReplaced();
        break;
      case 'test_start':
        attempts.set(test, { ran: false, errors: [] });
        send('test', { titles: titlesOf(test), status: 'running' });
        break;
      case 'test_fn_success':
        attempts.get(test).ran = test.concurrent || declared.get(test.fn) === Boolean(test.failing);
        checkReplaced();
        break;
      case 'test_fn_failure':
      case 'hook_failure':
        attempts.get(test)?.errors.push(event.error);
        break;
      case 'test_skip':
      case 'test_todo':
        send('test', { titles: titlesOf(test), status: 'skipped' });
        break;
      case 'test_done':
        settle(test);
        break;
      case 'run_finish':
        checkAssert();
        checkReplaced();
        send('canary', { status: assertionsFail(expect) ? 'failed' : 'passed' });
    }
  };

  const own = environment.handleTestEvent?.bind(environment);
  environment.handleTestEvent = (/** @type {unknown} */ event, /** @type {unknown} */ state) => {
    // An environment may skip or retry a test here, so it goes first.
    const handled = own?.(event, state);
    observe(event);
    return handled;
  };
  const result = await circus(testNamePattern ? { ...globalConfig, testNamePattern } : globalConfig, config, environment, runtime, file, ...rest);
  // Of a file that failed as a whole, the reporter tells.
  if (!result.testExecError) send('end');
  return result;
};

module.exports.projectOf = projectOf;
module.exports.runOnOrders = runOnOrders;
