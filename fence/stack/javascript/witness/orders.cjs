// Keeps a started runner at the host's call, so that a blank costs one file's run and no start.
'use strict';

const { createReadStream, existsSync, readdirSync, rmSync } = require('node:fs');
const { Session } = require('node:inspector');
const { homedir } = require('node:os');
const { createInterface } = require('node:readline');
const { session } = require('./channel.cjs');

const pipe = '/fencepost/javascript/orders';

/**
 * @typedef {object} Order
 * @property {string} file the test file to run
 * @property {string} [pattern] of the names of the tests to run in it
 * @property {string[]} [rewritten] the scripts that have changed since the last order
 */

/** @returns {string[]} all that this process has loaded, ES modules too */
function parsedScripts() {
  /** @type {string[]} */
  const urls = [];
  const inspector = new Session();
  inspector.connect();
  inspector.on('Debugger.scriptParsed', ({ params }) => urls.push(params.url));
  inspector.post('Debugger.enable');
  inspector.disconnect();
  return urls;
}

const scratchFiles = () => ['/tmp', homedir()].flatMap((folder) => readdirSync(folder).map((name) => `${folder}/${name}`));

/** Leaves the blanks to runners of their own, where this one would carry state from one order to the next. */
function decline() {
  process.exit(1);
}

/**
 * @param {(order: Order) => Promise<unknown>} run
 * @param {object} [runner]
 * @param {string[]} [runner.bundled] the files that its configuration was made from
 * @param {string[]} [runner.folders] where it keeps temporary files
 */
async function serve(run, { bundled = [], folders = [] } = {}) {
  const send = session();
  const atStart = [...bundled, ...parsedScripts()];
  const spared = new Set([...folders, ...scratchFiles()]);
  const rest = () => {
    // Each order is to find the sandbox as a new one would be.
    for (const file of scratchFiles()) if (!spared.has(file)) rmSync(file, { recursive: true, force: true });
    send('idle', { loaded: [...atStart, ...Object.keys(require.cache)].filter((file) => /\/checkout\/(?!(.*\/)?node_modules\/)/.test(file)) });
  };
  rest();
  for await (const line of createInterface({ input: createReadStream(pipe) })) {
    await run(JSON.parse(line));
    rest();
  }
}

module.exports = { takesOrders: existsSync(pipe), serve, decline };
