// Keeps a page current. The server renders everything; this only swaps the
// parts that changed, so that what the reader has unfolded or selected stays.
"use strict";

const main = /** @type {HTMLElement} */ (document.querySelector("main"));
const stale = /** @type {HTMLElement} */ (document.getElementById("stale"));
const news = /** @type {HTMLElement} */ (document.getElementById("news"));

/** @param {ParentNode} root */
const partsOf = (root) => [...root.querySelectorAll("[data-part]")];

/** Each part as the server last sent it, by its ID. */
const served = new Map(partsOf(main).map((part) => [part.id, part.outerHTML]));

/** @param {ParentNode} root */
function showLocalTimes(root) {
  for (const time of root.querySelectorAll("time")) {
    const at = new Date(time.dateTime);
    time.title = at.toLocaleString([], { dateStyle: "full", timeStyle: "long" });
    if ("clock" in time.dataset) {
      time.textContent = at.toLocaleTimeString();
    } else if (!("ago" in time.dataset)) {
      time.textContent = at.toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
    }
  }
}

/**
 * Returns what the reader can focus, in the order of the page.
 * @param {Element} part
 */
const controlsOf = (part) => /** @type {HTMLElement[]} */ ([...part.querySelectorAll("a, summary")]);

/**
 * Puts part in the place of old, folded and focused as that was.
 * @param {Element} old
 * @param {Element} part
 */
function replace(old, part) {
  const folds = [...old.querySelectorAll("details")].map((fold) => fold.open);
  const focused = controlsOf(old).findIndex((control) => control === document.activeElement);
  part.querySelectorAll("details").forEach((fold, i) => (fold.open = folds[i] ?? fold.open));
  old.replaceWith(part);
  controlsOf(part)[focused]?.focus({ preventScroll: true });
}

/**
 * Returns the element on show that has the same ID as one of a fresh page.
 * @param {Element | null} fresh
 */
const twinOf = (fresh) => (fresh ? document.getElementById(fresh.id) : null);

/** @param {Document} page */
function update(page) {
  const standing = document.getElementById("standing")?.textContent;
  for (const old of partsOf(main)) {
    if (!page.getElementById(old.id)) {
      old.remove();
      served.delete(old.id);
    }
  }
  for (const fresh of partsOf(page)) {
    if (served.get(fresh.id) === fresh.outerHTML) continue;
    served.set(fresh.id, fresh.outerHTML);
    const part = document.importNode(fresh, true);
    const old = twinOf(fresh);
    showLocalTimes(part);
    if (old) {
      replace(old, part);
    } else if (fresh.previousElementSibling) {
      twinOf(fresh.previousElementSibling)?.after(part);
    } else {
      twinOf(fresh.parentElement)?.prepend(part);
    }
  }
  document.title = page.title;
  Object.assign(main.dataset, page.querySelector("main")?.dataset);
  const now = document.getElementById("standing")?.textContent;
  if (now && now !== standing) news.textContent = now;
}

/** Asks for the page again, and resolves to whether asking once more could help. */
async function refresh() {
  try {
    const reply = await fetch(location.href, { headers: { "Fencepost-Shown": main.dataset.version ?? "none" } });
    if (reply.status === 200) update(new DOMParser().parseFromString(await reply.text(), "text/html"));
    stale.hidden = reply.ok;
    return reply.status !== 401 && reply.status !== 404;
  } catch {
    stale.hidden = false;
    return true;
  }
}

function pollLater() {
  setTimeout(async () => {
    if (document.hidden || (await refresh())) pollLater();
  }, Number(main.dataset.poll) * 1000);
}

showLocalTimes(main);
if (main.dataset.poll) pollLater();
