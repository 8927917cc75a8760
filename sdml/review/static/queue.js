// The queue: moving through it, and keeping it current without moving what is being read.

import { $, bind, boxes, count, decide, fetchReader, fragment, inTurn, read, remember, toast, undo } from "./desk.js";

const POLL_MS = 2000;
const HIDDEN_POLL_MS = 15000;
const list = $("#entries");
const skipped = new Set();
const ticks = new Map(); // those the operator has changed, which outlast a regrouping
const unseen = new Set(); // posts that arrived above the part of the list in view
let ahead = {}; // the next entry's reader, fetched early
let changes = 0; // lets a poll that a verdict overtook be dropped

const entries = () => [...list.children];
const keys = (entry) => boxes(entry).map((box) => box.name);
const texts = (entry) => String(boxes(entry).map((box) => `${box.name} ${box.value}`).sort());
const holding = (key, among = entries()) => among.find((entry) => keys(entry).includes(key));
const isHiddenAbove = (entry) => entry.getBoundingClientRect().bottom <= $(".toolbar").getBoundingClientRect().bottom + 1;

function announce(pill, message) {
  const [, words = $("button", pill).appendChild(new Text())] = $("button", pill).childNodes;
  if (words.data !== message) words.data = message;
  pill.hidden = !message;
}

function countUnseen() {
  const above = new Set(entries().filter(isHiddenAbove).flatMap(keys));
  for (const key of unseen) if (!above.has(key)) unseen.delete(key);
  announce($("#above"), unseen.size ? `↑ ${count(unseen.size, "new post")}` : "");
}

// Space and the arrows then scroll the post, and Tab goes on from it.
function focusPanel() {
  if (!document.activeElement.matches("input[type=search]")) $(".open .panel")?.focus({ preventScroll: true });
}

async function open(entry) {
  if (!entry) return;
  const early = ahead.texts === texts(entry) && ahead.key === entry.dataset.shown;
  await read(entry, entry.dataset.shown, early ? ahead.loading : undefined);
  $(".open")?.classList.remove("open");
  entry.classList.add("open");
  announce($("#changed"), "");
  const inline = getComputedStyle($(".panel", entry)).position === "static";
  entry.scrollIntoView({ block: inline ? "start" : "nearest" });
  focusPanel();
  const next = entry.nextElementSibling;
  ahead = next ? { texts: texts(next), key: next.dataset.shown, loading: fetchReader(next.dataset.shown) } : {};
  ahead.loading?.catch(() => (ahead = {}));
}

function update(selector, root, latest) {
  const [before, after] = [$(selector, root), $(selector, latest)];
  if (!before.isEqualNode(after)) before.replaceWith(after.cloneNode(true));
}

function updateFacts(page) {
  const described = (root) =>
    [...root.querySelectorAll("[data-facts]")].map((line) => [line.dataset.facts, line.closest(".row, li, header")]);
  const latest = new Map(described(page));
  for (const [key, block] of described(list)) {
    for (const part of latest.has(key) ? [".author", "time", ".badges", ".chance"] : []) update(part, block, latest.get(key));
  }
}

// Most flags begin as a preview, whose full text follows in seconds. That takes its place unasked.
async function completePreview(page) {
  for (const box of list.querySelectorAll(".open input[data-preview]")) {
    const full = $(`input[name="${CSS.escape(box.name)}"]:not([data-preview])`, page);
    if (!full) continue;
    if (box.name === $(".open").dataset.shown) await read($(".open"));
    else box.value = full.value;
    delete box.dataset.preview;
  }
}

// Brings the list up to date. The entry to `keep` stays as it is, where it is, whatever became of its posts.
function merge(page, keep) {
  const known = new Set(entries().flatMap(keys));
  const current = new Map(entries().map((entry) => [texts(entry), entry]));
  const fresh = [...$("#entries", page).children].filter((entry) => !keys(entry).every((key) => skipped.has(key)));
  const anchor = keep && !isHiddenAbove(keep) ? keep : entries().find((entry) => !isHiddenAbove(entry));
  const anchorTop = anchor?.getBoundingClientRect().top;

  updateFacts(page);
  let wanted = fresh.map((entry) => current.get(texts(entry)) ?? entry);
  let news = "";
  if (keep && !wanted.includes(keep)) {
    const successor = keys(keep).map((key) => holding(key, fresh)).find(Boolean);
    const added = successor ? keys(successor).filter((key) => !keys(keep).includes(key)).length : 0;
    news = added ? `${count(added, "more post")} in this wave` : successor ? "This has changed" : "This has left the queue";
    const place = successor ? fresh.indexOf(successor) : entries().indexOf(keep);
    wanted.splice(place, successor ? 1 : 0, keep);
  }
  announce($("#changed"), news);

  for (const entry of entries()) if (!wanted.includes(entry)) entry.remove();
  let place = list.firstElementChild;
  for (const entry of wanted) {
    // Moving the kept entry would reset its scrolling, so others move around it.
    if (entry === place || entry === keep) place = entry.nextElementSibling;
    else list.insertBefore(entry, place);
    for (const box of boxes(entry)) {
      if (!known.has(box.name)) unseen.add(box.name);
      if (!box.hidden) box.checked = ticks.get(box.name) ?? box.checked;
    }
  }
  if (anchor?.isConnected) scrollBy(0, anchor.getBoundingClientRect().top - anchorTop);

  for (const part of ["#health", "#end"]) update(part, document, page);
  showTotal($("#entries", page).dataset.total);
  countUnseen();
}

function showTotal(total) {
  if ($("#total")) $("#total").textContent = total;
  document.title = `${total === "0" ? "" : `(${total}) `}Queue · sdml`;
}

const fetchQueue = () => fragment(`/live${location.search}`);

// Updates everything, then opens the first of these posts that is still waiting, or else the top one.
async function moveOn(preferred) {
  changes++;
  merge(await fetchQueue());
  await open(preferred.map((key) => holding(key)).find(Boolean) ?? entries()[0]);
}

const fromHere = (entry) => entries().slice(entries().indexOf(entry)).flatMap(keys);

async function poll() {
  const before = changes;
  const page = await fetchQueue().catch(() => null);
  await inTurn(async () => {
    if (!page) {
      $("#health").className = "health spam";
      $("#health span").textContent = "No answer";
    } else if (before === changes) {
      await completePreview(page);
      merge(page, $(".open"));
      if (!$(".open")) await open(entries()[0]);
    }
  });
  schedule();
}

let timer;
function schedule(wait = document.hidden ? HIDDEN_POLL_MS : POLL_MS) {
  clearTimeout(timer);
  timer = setTimeout(poll, wait);
}

bind({
  async decide(entry, label) {
    try {
      await decide(entry, label);
    } catch (error) {
      if (error.status !== 409) throw error;
      toast(error.message);
      ahead = {};
    }
    await moveOn(fromHere(entry));
  },
  skip(entry) {
    for (const key of keys(entry)) skipped.add(key);
    remember({ skipped: keys(entry) });
    toast("Skipped until you reload the page.");
    return moveOn(fromHere(entry));
  },
  async undo(entry) {
    const restored = await undo();
    for (const key of restored) skipped.delete(key);
    await moveOn([...restored, ...(entry ? fromHere(entry) : [])]);
  },
  next: (entry) => open(entry.nextElementSibling),
  previous: (entry) => open(entry.previousElementSibling),
  top: () => open(entries()[0]),
  reload: (entry) => moveOn(fromHere(entry)),
  async member(entry) {
    const all = keys(entry);
    await read(entry, all[(all.indexOf(entry.dataset.shown) + 1) % all.length]);
    $(".wave [aria-current=true]", entry)?.scrollIntoView({ block: "nearest" });
  },
  tick: (entry) => $(".wave [aria-current=true] input", entry)?.click(),
});

list.addEventListener("click", (event) => {
  const title = event.target.closest(".title");
  if (!title || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  const [entry, member] = [title.closest(".entry"), title.closest(".wave li")];
  inTurn(() => entry.isConnected && (member ? read(entry, $("input", member).name) : open(entry)));
});
list.addEventListener("change", ({ target }) => ticks.set(target.name, target.checked));
addEventListener("scroll", () => unseen.size && countUnseen());
document.addEventListener("visibilitychange", () => schedule(0));
showTotal(list.dataset.total);
focusPanel();
schedule();
