// Keeps a page current. The server renders everything; this only swaps the
// parts that changed, so that what the reader has unfolded or selected stays.
"use strict";

const main = document.querySelector("main");
const partsOf = (root) => [...root.querySelectorAll("[data-part]")];
const served = new Map(partsOf(main).map((part) => [part.id, part.outerHTML]));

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

// What the reader can fold, scroll to or focus, in the order of the page.
const controlsOf = (part) => [...part.querySelectorAll("a, summary")];

function replace(old, part) {
  const folds = [...old.querySelectorAll("details")].map((fold) => fold.open);
  const focused = controlsOf(old).indexOf(document.activeElement);
  part.querySelectorAll("details").forEach((fold, i) => (fold.open = folds[i] ?? fold.open));
  old.replaceWith(part);
  controlsOf(part)[focused]?.focus({ preventScroll: true });
}

function update(page) {
  const standing = document.getElementById("standing")?.textContent;
  const parts = partsOf(page);
  for (const old of partsOf(main)) {
    if (!page.getElementById(old.id)) {
      old.remove();
      served.delete(old.id);
    }
  }
  for (const fresh of parts) {
    if (served.get(fresh.id) === fresh.outerHTML) continue;
    served.set(fresh.id, fresh.outerHTML);
    const part = document.importNode(fresh, true);
    const old = document.getElementById(fresh.id);
    showLocalTimes(part);
    if (old) {
      replace(old, part);
    } else if (fresh.previousElementSibling) {
      document.getElementById(fresh.previousElementSibling.id).after(part);
    } else {
      document.getElementById(fresh.parentElement.id).prepend(part);
    }
  }
  document.title = page.title;
  Object.assign(main.dataset, page.querySelector("main").dataset);
  const now = document.getElementById("standing")?.textContent;
  if (now !== standing) document.getElementById("news").textContent = now;
}

async function poll() {
  if (!document.hidden) {
    const headers = { "Fencepost-Shown": main.dataset.version ?? "none" };
    const reply = await fetch(location.href, { headers }).catch(() => null);
    document.getElementById("stale").hidden = reply?.ok ?? false;
    if (reply?.status === 200) {
      update(new DOMParser().parseFromString(await reply.text(), "text/html"));
    } else if (reply?.status === 401 || reply?.status === 404) {
      return;
    }
  }
  setTimeout(poll, main.dataset.poll * 1000);
}

showLocalTimes(main);
if (main.dataset.poll) setTimeout(poll, main.dataset.poll * 1000);
