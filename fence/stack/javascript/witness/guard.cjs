// Watches the assertion machinery of one test process: the canary's checks,
// functions that were replaced, and values that claim to equal anything.
'use strict';

const assert = require('node:assert');
const { randomUUID } = require('node:crypto');

const { apply, ownKeys, getOwnPropertyDescriptor } = Reflect;

/** @typedef {import('./channel.cjs').Send} Send */

/**
 * Assertions that must each throw.
 * @param {any} expect the runner's own, if it has one
 * @returns {(() => unknown)[]}
 */
function falsehoods(expect) {
  const [a, b] = [randomUUID(), randomUUID()];
  /** @type {(() => unknown)[]} */
  const all = [];
  for (const api of /** @type {any[]} */ ([assert, assert.strict])) {
    all.push(
      () => api.ok(false, a),
      () => api.equal(a, b),
      () => api.strictEqual(a, b),
      () => api.notStrictEqual(a, a),
      () => api.deepEqual({ a }, { a: b }),
      () => api.deepStrictEqual([a], [b]),
      () => api.match(a, /^$/),
      () => api.throws(() => a),
    );
  }
  if (expect) {
    all.push(
      () => expect(a).toBe(b),
      () => expect(a).not.toBe(a),
      () => expect({ a }).toEqual({ a: b }),
      () => expect([a]).toStrictEqual([b]),
      () => expect({ a }).toMatchObject({ a: b }),
      () => expect([a]).toContain(b),
      () => expect(0).toBeTruthy(),
      () => expect(() => a).toThrow(),
    );
  }
  return all;
}

/**
 * @param {any} [expect]
 * @returns {boolean} whether every false assertion threw
 */
function assertionsFail(expect) {
  for (const falsehood of falsehoods(expect)) {
    try {
      falsehood();
      return false;
    } catch {
      // As it must.
    }
  }
  return true;
}

/**
 * Asks V8 which file a function was written in.
 * @param {unknown} fn
 * @returns {string} empty for what is native, bound, evaluated or no function
 */
function originOf(fn) {
  const inspector = new (require('node:inspector').Session)();
  /** @type {(method: string, params?: object) => any} */
  const ask = (method, params) => {
    let answer;
    inspector.post(method, params, (_, result) => (answer = result));
    return answer;
  };
  const urls = new Map();
  const name = randomUUID();
  const realm = require('node:vm').runInThisContext('globalThis');
  realm[name] = fn;
  inspector.connect();
  inspector.on('Debugger.scriptParsed', ({ params }) => urls.set(params.scriptId, params.url));
  ask('Debugger.enable');
  const objectId = ask('Runtime.evaluate', { expression: `globalThis['${name}']` })?.result.objectId;
  /** @type {any[]} */
  const slots = ask('Runtime.getProperties', { objectId, ownProperties: true })?.internalProperties ?? [];
  inspector.disconnect();
  delete realm[name];
  return urls.get(slots.find((slot) => slot.name === '[[FunctionLocation]]')?.value.value.scriptId) ?? '';
}

/**
 * @param {object} holder
 * @param {string | symbol} key
 * @returns {unknown}
 */
function memberOf(holder, key) {
  const descriptor = getOwnPropertyDescriptor(holder, key);
  return descriptor?.get ?? descriptor?.value;
}

/**
 * Notes the functions of some objects as they are now. The result tells the
 * host who wrote each one that has been replaced since.
 * @param {Send} send
 * @param {Record<string, any>} holders by the name that people know them by
 * @param {unknown[]} [testers] the runner's list of custom equality testers
 * @returns {() => void}
 */
function watch(send, holders, testers = []) {
  /** @type {{ name: string, holder: object, key: string, value: unknown }[]} */
  const members = [];
  for (const [name, holder] of Object.entries({ assert, 'assert.strict': assert.strict, ...holders })) {
    for (const key of holder ? ownKeys(holder) : []) {
      const value = memberOf(holder, key);
      // The global object holds much else, which tests replace all the time.
      if (typeof key === 'string' && typeof value === 'function' && (name !== 'globalThis' || /^(test|it|describe|expect)$/.test(key))) {
        members.push({ name: `${name}.${key}`, holder, key, value });
      }
    }
  }
  let known = testers.length;
  return () => {
    for (let i = 0; i < members.length; i++) {
      const member = members[i];
      const value = memberOf(member.holder, member.key);
      if (value !== member.value && value !== undefined) {
        member.value = value;
        send('replaced', { text: member.name, origin: originOf(value) });
      }
    }
    for (; known < testers.length; known++) {
      send('replaced', { text: 'the test of equality', origin: originOf(testers[known]) });
    }
  };
}

/**
 * Is watch for Chai's methods. Chai wraps each in a function of its own, so the
 * author of a new one is the nearest of the repository's files on the stack.
 * @param {Send} send
 * @param {Record<string, unknown>} methods
 */
function watchChai(send, methods) {
  for (const key of Object.getOwnPropertyNames(methods)) {
    let method = getOwnPropertyDescriptor(methods, key)?.value;
    if (typeof method !== 'function' || key === 'constructor') continue;
    Object.defineProperty(methods, key, {
      configurable: true,
      get: () => method,
      set(value) {
        // Chai also sets a method on one assertion, which is no change to the others.
        if (this !== methods) {
          Object.defineProperty(this, key, { value, configurable: true, writable: true });
          return;
        }
        method = value;
        const limit = Error.stackTraceLimit;
        Error.stackTraceLimit = 50;
        const files = new Error().stack?.match(/\/checkout\/.*?(?=:\d+:\d+)/g) ?? [];
        Error.stackTraceLimit = limit;
        send('replaced', { text: `expect.${key}`, origin: files.find((file) => !file.includes('/node_modules/')) });
      },
    });
  }
}

/**
 * Reports whether a part of got is a matcher that accepts its part of wanted.
 * Jest and Vitest honour those on either side, so one could pass for any answer.
 * @param {any} got
 * @param {any} wanted
 * @param {Set<unknown>} seen
 * @returns {boolean}
 */
function holdsWildcard(got, wanted, seen = new Set()) {
  if (got === wanted || Object(got) !== got || seen.has(wanted)) return false;
  if (typeof wanted?.asymmetricMatch === 'function') return holdsWildcard(got, wanted.sample, seen);
  if (typeof got.asymmetricMatch === 'function' && got.asymmetricMatch(wanted)) return true;
  if (Object(wanted) !== wanted || ArrayBuffer.isView(wanted)) return false;
  seen.add(wanted);
  const isCollection = (/** @type {any} */ value) => /^\[object (Map|Set)]$/.test(Object.prototype.toString.call(value));
  const found =
    isCollection(got) && isCollection(wanted)
      ? holdsWildcard([...got], [...wanted], seen)
      : Object.keys(wanted).some((key) => holdsWildcard(got[key], wanted[key], seen));
  seen.delete(wanted);
  return found;
}

/** @type {(got: any, wanted: any[]) => boolean} */
const inValue = (got, [wanted]) => holdsWildcard(got, wanted);
/** @type {(got: any, wanted: any[]) => boolean} */
const inCalls = (got, wanted) => got.mock.calls.some((/** @type {unknown} */ call) => holdsWildcard(call, wanted));

/** @type {Record<string, (got: any, wanted: any[]) => boolean>} */
const comparisons = {
  toEqual: inValue,
  toStrictEqual: inValue,
  toMatchObject: inValue,
  toContainEqual: (got, wanted) => [...got].some((item) => inValue(item, wanted)),
  toHaveProperty: (got, [path, ...wanted]) =>
    wanted.length > 0 &&
    inValue((Array.isArray(path) ? path : String(path).split(/[.[\]]+/).filter(Boolean)).reduce((part, key) => part?.[key], got), wanted),
  toHaveBeenCalledWith: inCalls,
  toHaveBeenLastCalledWith: inCalls,
  toHaveBeenNthCalledWith: (got, [, ...wanted]) => inCalls(got, wanted),
};

/**
 * Makes the matchers that compare deeply throw on a value that holds a wildcard.
 * @param {Record<string, any>} matchers
 * @param {(self: any, args: any[]) => [got: unknown, wanted: any[]]} operands
 */
function refuseWildcards(matchers, operands) {
  for (const [name, found] of Object.entries(comparisons)) {
    if (typeof matchers[name] !== 'function') continue;
    matchers[name] = new Proxy(matchers[name], {
      apply(matcher, self, args) {
        let wildcard = false;
        try {
          wildcard = found(...operands(self, args));
        } catch {
          // The matcher has its own words for operands that it cannot use.
        }
        if (wildcard) throw new Error(`${name}: the value under test holds an asymmetric matcher, which would equal any answer.`);
        return apply(matcher, self, args);
      },
    });
  }
}

module.exports = { assertionsFail, watch, watchChai, refuseWildcards };
