// Vitest's first setup file. It runs in each worker before the delivered code,
// which can reach the results that the worker sends to the reporter.
import { createRequire } from 'node:module';
import { afterAll, beforeAll, beforeEach, chai, expect } from 'vitest';

const require = createRequire('/fencepost/javascript/witness/');
/** @type {typeof import('./channel.cjs')} */
const { session } = require('./channel.cjs');
/** @type {typeof import('./guard.cjs')} */
const { assertionsFail, watch, watchChai, refuseWildcards } = require('./guard.cjs');

/** @type {any} */
const realm = globalThis;
const { filepath, ctx, config } = realm.__vitest_worker__;
const send = session(filepath, ctx.projectName ?? config.name);
send('watch');

const { customEqualityTesters } = realm[Symbol.for('$$jest-matchers-object')];
/** @type {any} */
const methods = chai.Assertion.prototype;
// A worker that is not isolated runs several files with the same methods, which are watched already.
if (Object.getOwnPropertyDescriptor(methods, 'toEqual')?.value) {
  refuseWildcards(methods, (self, wanted) => [chai.util.flag(self, 'object'), wanted]);
  watchChai(send, methods);
}
const checkReplaced = watch(send, { globalThis, expect: methods, 'chai.assert': chai.assert }, customEqualityTesters);

/** @type {Map<any, boolean>} whether each test's last attempt failed */
const attempts = new Map();

beforeAll(() => checkReplaced());

// For a test with fixtures, Vitest reads each hook's parameter from its source, so no comment may stand there.
beforeEach(({ task }) => watchResult(task));

/** @param {any} task */
function watchResult(task) {
  checkReplaced();
  attempts.set(task, false);
  if (task.fails) return;
  let { state } = task.result;
  Object.defineProperty(task.result, 'state', {
    enumerable: true,
    configurable: true,
    get: () => state,
    set(value) {
      if (value === 'fail') attempts.set(task, true);
      state = value;
    },
  });
}

afterAll(() => {
  checkReplaced();
  for (const [task, failed] of attempts) {
    if (failed && task.result.state === 'pass') send('overturned', { text: task.name });
  }
  send('canary', { status: assertionsFail(expect) ? 'failed' : 'passed' });
});
