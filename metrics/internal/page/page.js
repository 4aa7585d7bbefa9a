// Keeps a live page up to date by changing only what differs, so that scroll, focus, selection and folds stay as they are.

const leastPause = 1000;
// The pause is at least so many times as long as the last update took, which bounds the load that a tab puts on the server.
const idleRatio = 10;

// update makes an element of the page like one of the fetched document.
function update(shown, fresh) {
  if (shown.nodeType !== Node.ELEMENT_NODE) {
    if (shown.nodeValue !== fresh.nodeValue) shown.nodeValue = fresh.nodeValue;
    return;
  }
  // What a form or a button shows, and whether a fold is open, is the reader's.
  if (shown.matches("form, button")) return;
  for (const name of new Set([...shown.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    if (name === "open" || value === shown.getAttribute(name)) continue;
    if (value === null) shown.removeAttribute(name);
    else shown.setAttribute(name, value);
  }
  updateChildren(shown, fresh);
}

// keyed maps children by their IDs, or else by their tag and their place among those with that tag.
function keyed(parent) {
  const counts = {};
  return new Map([...parent.childNodes].map((child) => {
    if (child.id) return ["#" + child.id, child];
    counts[child.nodeName] = (counts[child.nodeName] ?? 0) + 1;
    return [child.nodeName + " " + counts[child.nodeName], child];
  }));
}

function updateChildren(shown, fresh) {
  const old = keyed(shown), wanted = keyed(fresh);
  for (const [key, child] of old) {
    if (!wanted.has(key)) child.remove();
  }
  let next = shown.firstChild;
  for (const [key, child] of wanted) {
    const kept = old.get(key);
    if (!kept) {
      shown.insertBefore(child, next);
      continue;
    }
    // Moving a node drops its focus and its selection, so the one that has either stays, and the others move round it.
    while (next !== kept && isInUse(kept)) {
      const passed = next;
      next = next.nextSibling;
      shown.append(passed);
    }
    if (next === kept) next = next.nextSibling;
    else shown.insertBefore(kept, next);
    update(kept, child);
  }
}

function isInUse(node) {
  return node.contains(document.activeElement) || node.contains(getSelection().anchorNode);
}

async function follow() {
  const main = document.querySelector("main"), offline = document.getElementById("offline");
  for (let took = 0; main.hasAttribute("data-live"); ) {
    await new Promise((resume) => setTimeout(resume, Math.max(leastPause, idleRatio * took)));
    if (document.hidden) await new Promise((resume) => document.addEventListener("visibilitychange", resume, { once: true }));
    const start = performance.now();
    try {
      // The address may hold a login, which fetch refuses.
      const response = await fetch(location.origin + location.pathname + location.search);
      const fresh = new DOMParser().parseFromString(await response.text(), "text/html").querySelector("main");
      offline.hidden = fresh !== null;
      if (fresh) update(main, fresh);
      took = performance.now() - start;
    } catch {
      offline.hidden = false;
    }
  }
}

async function copy(button) {
  const text = button.previousElementSibling;
  getSelection().selectAllChildren(text);
  try {
    await navigator.clipboard.writeText(text.textContent);
    button.textContent = "Copied";
  } catch { // there is no clipboard without TLS, except on loopback
    button.textContent = "Selected";
  }
}

document.addEventListener("click", (event) => {
  if (event.target.matches(".copyable button")) copy(event.target);
});
document.addEventListener("change", (event) => {
  if (event.target.matches("#search [type=checkbox]")) event.target.form.requestSubmit();
});
follow();
