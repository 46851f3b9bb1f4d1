// The reporter for `node --test`.
'use strict';

const witness = require('./node-preload.cjs');

/**
 * @param {import('./node-preload.cjs').Events} events
 * @returns {AsyncGenerator<string>}
 */
module.exports = async function* report(events) {
  await witness(events);
  yield '';
};
