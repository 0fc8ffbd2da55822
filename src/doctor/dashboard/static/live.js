// Keeps the page current, and says so loudly when it is not.

const PAUSE = 2000;
const PAUSE_IF_HIDDEN = 15000;
const PATIENCE = 10000; // then the page counts as out of date
const TIMEOUT = 60000;
const TYPING = 200;

const banner = document.getElementById('stale');
let title = document.title;
let timer;
let current; // the refresh whose answer counts

class Refusal extends Error {}

function showStale(why) {
  const readAt = document.getElementById('read-at').textContent;
  banner.querySelector('span').textContent = `${why} It was read at ${readAt}.`;
  banner.hidden = false;
  document.title = `Out of date: ${title}`;
}

async function read(signal) {
  const response = await fetch(location.href, {signal, redirect: 'manual'});
  if (response.type === 'opaqueredirect') {
    throw new Refusal('Your login has ended.');
  }
  const text = await response.text();
  const page = new DOMParser().parseFromString(text, 'text/html');
  if (!response.ok || !page.getElementById('content')) {
    const problem = page.getElementById('problem')?.textContent;
    throw new Refusal(problem ?? `The answer was ${response.status}.`);
  }
  return page;
}

async function refresh() {
  clearTimeout(timer);
  current?.abort();
  const own = current = new AbortController();
  const start = performance.now();
  const late = setTimeout(showStale, PATIENCE, 'Doctor is slow to answer.');
  const hopeless = setTimeout(() => own.abort(), TIMEOUT);
  try {
    const page = await read(own.signal);
    for (const part of document.querySelectorAll('[data-live]')) {
      update(part, page.getElementById(part.id));
    }
    document.title = title = page.title;
    banner.hidden = true;
  } catch (error) {
    if (own !== current) return;
    showStale(error instanceof Refusal ? error.message : 'Doctor does not answer.');
  } finally {
    clearTimeout(late);
    clearTimeout(hopeless);
  }
  // A page that is costly to make is asked for less often.
  const share = Math.min(5 * (performance.now() - start), PATIENCE);
  const pause = document.hidden ? PAUSE_IF_HIDDEN : Math.max(PAUSE, share);
  timer = setTimeout(refresh, pause);
}

// Changes only what differs, so that focus, scroll and selection stay.
function update(old, fresh) {
  if (old.isEqualNode(fresh)) return;
  if (old.nodeType !== Node.ELEMENT_NODE) {
    old.nodeValue = fresh.nodeValue;
    return;
  }
  for (const name of old.getAttributeNames()) {
    if (!fresh.hasAttribute(name)) old.removeAttribute(name);
  }
  for (const {name, value} of fresh.attributes) old.setAttribute(name, value);

  // Text goes with the element before it, or it would reorder the rows.
  const kind = (node) =>
    `${node.nodeName}#${node.id ?? node.previousSibling?.id ?? ''}`;
  const spare = new Map();
  for (const node of old.childNodes) {
    if (!spare.has(kind(node))) spare.set(kind(node), []);
    spare.get(kind(node)).push(node);
  }
  const wanted = [...fresh.childNodes].map((node) => {
    const match = spare.get(kind(node))?.shift();
    if (match) update(match, node);
    return match ?? node;
  });
  for (const node of [...spare.values()].flat()) node.remove();
  // A node that is moved loses its focus, so those in order stay put.
  let next = old.firstChild;
  for (const node of wanted) {
    if (node === next) next = next.nextSibling;
    else old.insertBefore(node, next);
  }
}

document.querySelector('form[role=search]')?.addEventListener('input', (event) => {
  const query = new URLSearchParams(new FormData(event.currentTarget));
  history.replaceState(null, '', `?${query}`);
  clearTimeout(timer);
  current?.abort();
  current = null;
  timer = setTimeout(refresh, TYPING);
});
document.addEventListener('visibilitychange', () => document.hidden || refresh());
timer = setTimeout(refresh, PAUSE);
