// Keeps a started runner at the host's call, so that a blank costs one file's run and no start.
'use strict';

const { createReadStream, existsSync } = require('node:fs');
const { createInterface } = require('node:readline');
const { session } = require('./channel.cjs');

const pipe = '/fencepost/javascript/orders';

/**
 * @typedef {object} Order
 * @property {string} file the test file to run
 * @property {string} [pattern] of the names of the tests to run in it
 * @property {string[]} [rewritten] the scripts that have changed since the last order
 */

/** @param {(order: Order) => Promise<unknown>} run */
async function serve(run) {
  const send = session();
  send('idle');
  for await (const line of createInterface({ input: createReadStream(pipe) })) {
    await run(JSON.parse(line));
    send('idle');
  }
}

module.exports = { takesOrders: existsSync(pipe), serve };
