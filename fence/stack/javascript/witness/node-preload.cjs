// Loaded first in every process of `node --test`. In one that runs a test file
// it puts the reporter in the place of the stream that the parent would read,
// which delivered code could write to.
'use strict';

const { isMainThread } = require('node:worker_threads');

/** @typedef {AsyncIterable<{ type: string, data: any }>} Events */

/** @returns {(events: Events) => Promise<void>} */
function witnessFile() {
  const { randomUUID } = require('node:crypto');
  const { session, describe } = require('./channel.cjs');
  const { assertionsFail, watch } = require('./guard.cjs');

  // The processes that a test starts are none of the witness's business.
  delete process.env.NODE_TEST_CONTEXT;
  process.env.NODE_OPTIONS = process.env.NODE_OPTIONS?.replace(/ ?--[\w-]+=\/fencepost\/\S+/g, '');
  process.execArgv = process.execArgv.filter((option) => !option.includes('/fencepost/'));

  const test = require('node:test');
  // Bound to the present, so that the canary is a test of the file and not of whichever test is running.
  const todo = require('node:async_hooks').AsyncResource.bind(test.todo);
  const send = session(process.argv[1]);
  const checkReplaced = watch(send, { test });
  // This copies a patch to the named imports, where it outlives its own removal.
  const modules = require('node:module');
  const { syncBuiltinESMExports } = modules;
  modules.syncBuiltinESMExports = () => {
    checkReplaced();
    syncBuiltinESMExports();
  };
  const canary = randomUUID();
  let usesRunner = false;
  let drained = false;
  let ended = false;

  /** @param {string | undefined} canaryStatus */
  const end = (canaryStatus) => {
    ended = true;
    checkReplaced();
    send('canary', { status: assertionsFail() ? canaryStatus : 'passed' });
    send('end', { text: uncaught === undefined ? '' : describe(uncaught) });
  };

  send('begin');
  send('watch');
  /** @type {unknown} */
  let uncaught;
  process.on('uncaughtExceptionMonitor', (error) => (uncaught ??= error));
  process.on('beforeExit', () => (drained = true));
  process.on('exit', (code) => {
    if (ended) return;
    if (uncaught !== undefined || usesRunner || !drained || code !== 0) {
      send('broken', { text: describe(uncaught ?? `The process exited, with code ${code}, before its tests had finished.`) });
      return;
    }
    // A file of bare assertions is one test, which passes by running to its end.
    send('test', { titles: [], status: 'passed' });
    end('failed');
  });

  return async (events) => {
    /** @type {string[]} */
    const open = [];
    let canaryStatus;
    let reported = false;
    for await (const { type, data } of events) {
      if (!usesRunner && type === 'test:enqueue') {
        usesRunner = true;
        // As a todo it fails like any test, and leaves the exit code alone.
        todo(canary, () => {
          throw new Error('got 1, want 2');
        });
      }
      checkReplaced();
      if (type === 'test:diagnostic' && data.message.includes('Error')) console.error(data.message);
      if (type === 'test:start') open.splice(data.nesting, Infinity, data.name);
      if (type !== 'test:pass' && type !== 'test:fail') continue;
      const error = data.details.error;
      const skipped = (data.skip ?? data.todo ?? false) !== false;
      if (data.name === canary) {
        canaryStatus = type === 'test:fail' || data.skip ? 'failed' : 'passed';
      } else if (data.details.type !== 'suite' || skipped || (error && error.failureType !== 'subtestsFailed')) {
        reported = true;
        send('test', {
          titles: [...open.slice(0, data.nesting), data.name],
          status: skipped ? 'skipped' : type === 'test:pass' ? 'passed' : 'failed',
          text: error && error.failureType !== 'subtestsFailed' ? describe(error.cause ?? error) : '',
          origin: data.file,
        });
      }
    }
    if (uncaught !== undefined && !reported) send('broken', { text: describe(uncaught) });
    // A pattern of names in the test script can leave the canary out.
    else if (usesRunner) end(canaryStatus ?? (process.execArgv.some((option) => /^--test-(name-pattern|only)/.test(option)) ? 'failed' : undefined));
  };
}

/** @param {Events} events */
async function witnessRun(events) {
  const send = require('./channel.cjs').session();
  send('started');
  for await (const { type, data } of events) {
    if (type === 'test:stdout' || type === 'test:stderr') process.stderr.write(data.message);
  }
  send('finished');
}

module.exports = isMainThread && process.env.NODE_TEST_CONTEXT ? witnessFile() : witnessRun;
