// The way from a test process to the host: a pipe that a sandbox can write and
// cannot read. Each session's lines start with a token that only its closure
// holds, so delivered code cannot speak for a session that began before it loaded.
'use strict';

const { randomUUID } = require('node:crypto');
const { constants, openSync, writeSync } = require('node:fs');
const { inspect, stripVTControlCharacters } = require('node:util');

// Taken now: delivered code could replace them with versions that see the token.
const { stringify } = JSON;
const { apply } = Reflect;
const { slice, charCodeAt } = String.prototype;

// A write of up to 4096 bytes is never mixed with another process's.
const chunkLength = 1200;
const maxOutput = 4096;

/** @type {number | undefined} */
let pipe;

/**
 * @typedef {object} Details
 * @property {string[]} [titles] of the test and the blocks around it
 * @property {string} [status]
 * @property {string} [text]
 * @property {string} [origin] the file that a test or a function came from
 * @property {string[]} [loaded] the repository's files that a started runner holds in its own process
 */

/** @typedef {(kind: string, details?: Details) => void} Send */

/**
 * @param {string} [file] the test file that the session is about
 * @param {string} [project] set where a runner can run one file several ways
 * @returns {Send}
 */
function session(file, project) {
  const token = randomUUID();
  const fd = (pipe ??= openSync('/fencepost/javascript/events', constants.O_WRONLY));
  return (kind, details) => {
    const text = stringify({ __proto__: null, ...details, kind, file, project });
    for (let start = 0, end = 0; start < text.length; start = end) {
      end = start + chunkLength;
      if ((apply(charCodeAt, text, [end]) & 0xfc00) === 0xdc00) end++;
      writeSync(fd, token + (end < text.length ? '+' : '.') + apply(slice, text, [start, end]) + '\n');
    }
  };
}

/**
 * Words an error, without the frames of the runner and of Node itself.
 * @param {any} error
 * @returns {string}
 */
function describe(error) {
  try {
    let text = typeof error === 'string' ? error : typeof error?.stack === 'string' ? error.stack : inspect(error);
    if (typeof error?.message === 'string' && !text.includes(error.message)) text = `${error.message}\n${text}`;
    text = text.replace(/^\s+at .*(node_modules\/|node:|\/fencepost\/|<anonymous>\)).*\n?/gm, '').trimEnd();
    if (typeof error?.diff === 'string') text += `\n${error.diff}`;
    return stripVTControlCharacters(text).slice(0, maxOutput);
  } catch {
    return 'The error could not be printed.';
  }
}

module.exports = { session, describe };
