// Vitest's reporter. It runs in the main process, apart from the delivered code.
import { fileURLToPath } from 'node:url';
import channel from './channel.cjs';
import orders from './orders.cjs';

const { session, describe } = channel;
const setupFile = fileURLToPath(new URL('vitest-setup.mjs', import.meta.url));

/** @type {Record<string, string>} */
const statuses = { run: 'running', pass: 'passed', fail: 'failed', skip: 'skipped', todo: 'skipped' };

/** @param {any} task */
const errorsOf = (task) => (task.result?.errors ?? []).map(describe).join('\n');

/**
 * The result of a test that is meant to fail is turned round only as it ends, and an update can come before that.
 * @param {any} task
 */
const stateOf = ({ fails, result }) => (fails && /pass|fail/.test(result?.state) && result.duration === undefined ? 'run' : result?.state);

/**
 * @param {any} vitest
 * @param {string} script whose compiled form is out of date
 */
function forget(vitest, script) {
  (vitest.watcher ?? vitest).invalidates.add(script);
  if (vitest.invalidateFile) return vitest.invalidateFile(script);
  // Vitest 2 and older.
  for (const { server } of vitest.projects) server.moduleGraph.onFileChange(script);
}

/**
 * Reports whether a project keeps what its scripts did from one run to the next.
 * @param {any} project
 */
function keepsState({ config }) {
  const pools = [config, ...Object.values(config.poolOptions ?? {})];
  return config.globalSetup?.length > 0 || pools.some((pool) => pool?.isolate === false);
}

export default class Reporter {
  #send = session();
  /** @type {any} */
  #vitest;
  /** @type {Map<string, { send: import('./channel.cjs').Send, sent: Map<string, string>, ended: boolean }>} */
  #files = new Map();

  /** @param {any} vitest */
  onInit(vitest) {
    this.#vitest = vitest;
    this.#send('started');
    // No option adds a setup file to those that the configuration names.
    vitest.config.sequence.setupFiles = 'list';
    for (const project of vitest.projects) {
      const { config } = project;
      // With a DOM, Vite serves only the files that it has been allowed to.
      (project.vite ?? project.server).config.server.fs.allow.push(setupFile);
      config.setupFiles = [setupFile, ...config.setupFiles];
      config.sequence.setupFiles = 'list';
    }
    if (orders.takesOrders) this.#runOnOrders(vitest);
  }

  /**
   * Has Vitest, once it has found the test files, run those that the host orders.
   * @param {any} vitest
   */
  #runOnOrders(vitest) {
    const { runFiles, state } = vitest;
    const owners = [vitest, ...vitest.projects];
    if (owners.some(keepsState)) orders.decline();
    const runner = {
      bundled: owners.flatMap((owner) => (owner.vite ?? owner.server).config.configFileDependencies ?? []),
      folders: owners.map((owner) => owner.tmpDir ?? owner._tmpDir),
    };
    vitest.runFiles = (/** @type {any[]} */ specifications) =>
      orders.serve(async ({ file, pattern, rewritten = [] }) => {
        for (const script of rewritten) forget(vitest, script);
        for (const earlier of [this.#files, state.filesMap, state.idMap]) earlier.clear();
        delete vitest.configOverride.testNamePattern;
        if (pattern) vitest.configOverride.testNamePattern = new RegExp(pattern);
        const chosen = specifications.filter((specification) => (specification.moduleId ?? specification[1]) === file);
        await runFiles.call(vitest, chosen, false);
      }, runner);
  }

  /** @param {[id: string, ...unknown[]][]} updates */
  onTaskUpdate(updates) {
    const tasks = updates.map(([id]) => this.#vitest.state.idMap.get(id)).filter(Boolean);
    for (const task of tasks) if (!task.tasks) this.#report(task, stateOf(task));
    for (const task of tasks) if (task.filepath && /pass|fail|skip/.test(task.result?.state)) this.#end(task);
  }

  // Vitest 3 and older.
  onFinished() {
    this.onTestRunEnd();
  }

  onTestRunEnd() {
    for (const file of this.#vitest.state.getFiles()) if (!/run|queued/.test(file.result?.state)) this.#end(file);
    for (const error of this.#vitest.state.getUnhandledErrors()) console.error(`Unhandled error: ${describe(error)}`);
    this.#send('finished');
  }

  /** @param {any} file */
  #open(file) {
    let opened = this.#files.get(file.id);
    if (!opened) {
      opened = { send: session(file.filepath, file.projectName), sent: new Map(), ended: false };
      this.#files.set(file.id, opened);
      opened.send('begin');
      // Type tests run no code, so there is no process to hold a canary.
      if (file.meta?.typecheck) for (const kind of ['watch', 'canary']) opened.send(kind, { status: 'failed' });
    }
    return opened;
  }

  /**
   * @param {any} task
   * @param {string} state
   * @param {string} [text]
   */
  #report(task, state, text = errorsOf(task)) {
    const { send, sent } = this.#open(task.file);
    if (!statuses[state] || sent.get(task.id) === state) return;
    sent.set(task.id, state);
    const titles = [];
    // Vitest 1 puts a block with no name around a file's tests.
    for (let at = task; at && !at.filepath; at = at.suite) if (at.name || at === task) titles.unshift(at.name);
    send('test', { titles, status: statuses[state], text });
  }

  /**
   * @param {any} suite
   * @param {string} failure of a hook above it, whose tests Vitest calls skipped
   */
  #sweep(suite, failure) {
    for (const task of suite.tasks) {
      const state = task.result?.state ?? task.mode;
      if (task.tasks) this.#sweep(task, failure || errorsOf(task));
      else if (failure && state !== 'fail') this.#report(task, 'fail', failure);
      else this.#report(task, state);
    }
  }

  /** @param {any} file */
  #end(file) {
    const opened = this.#open(file);
    if (opened.ended) return;
    opened.ended = true;
    const failure = errorsOf(file);
    if (failure && file.tasks.length === 0) return opened.send('broken', { text: failure });
    this.#sweep(file, failure);
    opened.send('end');
  }
}
