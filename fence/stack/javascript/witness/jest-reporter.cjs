// Jest's reporter. It tells of the files that failed as a whole, and of the run's end.
'use strict';

const { session, describe } = require('./channel.cjs');
const { projectOf, runOnOrders } = require('./jest-runner.cjs');
const { takesOrders } = require('./orders.cjs');

if (takesOrders) runOnOrders();

module.exports = class Reporter {
  #send = session();
  #globalConfig;

  /** @param {unknown} globalConfig */
  constructor(globalConfig) {
    this.#globalConfig = globalConfig;
    this.#send('started');
  }

  /**
   * @param {any} test
   * @param {any} result
   */
  onTestResult(test, result) {
    if (result.testExecError) {
      const text = describe(result.failureMessage ?? result.testExecError);
      session(test.path, projectOf(this.#globalConfig, test.context.config))('broken', { text });
      console.error(text);
    }
  }

  onRunComplete() {
    this.#send('finished');
  }
};
