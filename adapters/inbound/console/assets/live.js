// Keeps a page current. Only elements with `data-live` change, so a question stays as it was shown.
document.addEventListener("DOMContentLoaded", () => {
  const body = document.body;
  const light = document.getElementById("live");
  if (!light) return;
  const BEAT = 250, IDLE_BEAT = 3000, PATIENCE = 30000;
  let wanted = 0; // rises whenever the address changes, which makes a reply under way useless
  let wake = () => {};

  function copyAttributes(old, fresh) {
    const isOwn = (name) => name === "open"; // what the reader has opened stays open
    for (const { name } of [...old.attributes]) {
      if (!fresh.hasAttribute(name) && !isOwn(name)) old.removeAttribute(name);
    }
    for (const { name, value } of fresh.attributes) {
      if (old.getAttribute(name) !== value && !isOwn(name)) old.setAttribute(name, value);
    }
    if (old.type === "range" && old !== document.activeElement) old.value = fresh.value;
  }

  // Nodes are kept where they can be, and with them focus, selection and what has been typed.
  function morph(old, fresh) {
    if (old.nodeType !== Node.ELEMENT_NODE) {
      if (old.nodeValue !== fresh.nodeValue) old.nodeValue = fresh.nodeValue;
      return;
    }
    if (old.isEqualNode(fresh) || (old.hasAttribute("data-still") && old.open)) return;
    copyAttributes(old, fresh);
    const ids = new Set([...fresh.children].map((child) => child.id));
    for (const child of [...old.children]) if (child.id && !ids.has(child.id)) child.remove();
    let next = old.firstChild;
    for (const child of [...fresh.childNodes]) {
      const same = child.id && [...old.children].find((each) => each.id === child.id);
      const match = same || (!child.id && !next?.id && next?.nodeName === child.nodeName && next);
      if (!match) {
        old.insertBefore(child, next);
        continue;
      }
      while (next !== match) next = discard(next);
      next = next.nextSibling;
      morph(match, child);
    }
    while (next) next = discard(next);
  }

  function discard(node) {
    const next = node.nextSibling;
    node.remove();
    return next;
  }

  const get = (address) => fetch(address, { signal: AbortSignal.timeout(PATIENCE) });

  async function refresh() {
    const asked = wanted;
    const reply = await get(body.dataset.source);
    const fresh = new DOMParser().parseFromString(await reply.text(), "text/html");
    if (asked !== wanted) return;
    if (!fresh.body.dataset.pulse || reply.status >= 500) throw new Error(reply.statusText);
    for (const region of document.querySelectorAll("[data-live]:not([data-live] *)")) {
      const now = fresh.getElementById(region.id);
      if (now) morph(region, now);
    }
    document.title = document.title.replace(/^(\([\d,]+\) )?/, fresh.title.match(/^(\([\d,]+\) )?/)[0]);
    Object.assign(body.dataset, fresh.body.dataset);
  }

  function show(state, words) {
    light.className = `state ${state}`;
    if (light.textContent !== words) light.textContent = words;
  }

  async function beat() {
    const reply = await get(body.dataset.beat);
    if (reply.status === 401) return show("failed", "Signed out");
    if (!reply.ok) throw new Error(reply.statusText);
    if ((await reply.text()) !== body.dataset.pulse) await refresh();
    show("passed", "Live");
  }

  // A filter or the slider changes the address in place, so that it keeps the focus.
  document.addEventListener("input", ({ target }) => {
    const form = target.form;
    if (!form?.hasAttribute("data-instant")) return;
    const isNow = target.type === "range" && target.value === target.max;
    const given = [...new FormData(form)].filter(([name, value]) => value && !(isNow && name === target.name));
    const query = new URLSearchParams(given).toString();
    Object.assign(body.dataset, { source: location.pathname + (query && `?${query}`), pulse: "" });
    wanted += 1;
    wake();
  });
  document.addEventListener("visibilitychange", () => wake());

  // One click is one answer. A second would come back as "already answered".
  document.addEventListener("submit", (event) => {
    if (event.target.method !== "post") return;
    if (body.classList.contains("sending")) event.preventDefault();
    body.classList.add("sending");
  });
  addEventListener("pageshow", () => body.classList.remove("sending"));
  for (const button of document.querySelectorAll("[data-instant] [type=submit]")) button.hidden = true;

  (async () => {
    for (let shown = wanted; ; ) {
      const asked = wanted;
      if (!body.classList.contains("sending")) await beat().catch(() => show("doubtful", "Reconnecting"));
      if (asked !== wanted) continue;
      if (shown !== wanted) history.replaceState(null, "", body.dataset.source);
      shown = wanted;
      const isIdle = document.hidden || light.classList.contains("failed");
      await new Promise((resolve) => setTimeout((wake = resolve), isIdle ? IDLE_BEAT : BEAT));
    }
  })();
});
