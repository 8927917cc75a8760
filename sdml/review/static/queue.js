// The queue: moving through it, and following what arrives.

import { $, boxes, fragment, inTurn, keys, read, toast } from "./desk.js";
import { announce, entries, list, merge, updateFacts } from "./entries.js";
import { GLANCE_MS, allowGlance, bind, dismissRefusal, newAction, remember, reread, undo } from "./labelling.js";

const POLL_MS = 2000;
const HIDDEN_POLL_MS = 15000;
// A post that opens unasked takes longer to notice.
const SURPRISE_MS = 3 * GLANCE_MS;
const skipped = new Set();
let changes = 0; // lets a poll that a key overtook be dropped

const isInline = (entry) => getComputedStyle($(".panel", entry)).position === "static";
const scrollTo = (entry) => entry.scrollIntoView({ block: isInline(entry) ? "start" : "nearest" });
const fromHere = (entry) => entries().slice(entries().indexOf(entry)).flatMap(keys);
const fetchQueue = (wish) => fragment(`/live${location.search}`, { skipped: [...skipped], ...wish });

// Space and the arrows then scroll the post, and Tab goes on from it.
function focusPanel() {
  if (!document.activeElement.matches("input[type=search]")) $(".open .panel")?.focus({ preventScroll: true });
}

function show(entry, glance) {
  changes++;
  dismissRefusal();
  for (const other of entries()) other.classList.toggle("open", other === entry);
  updateFacts($("article", entry));
  scrollTo(entry);
  focusPanel();
  allowGlance(glance);
}

async function open(entry) {
  if (!entry?.isConnected) return;
  await read(entry);
  announce($("#changed"), "");
  show(entry);
  schedule(0); // tells the others what is open here
}

// Updates the list, and opens the entry that came with it.
function enter(page, glance) {
  const entry = $(".entry.open", page);
  changes++;
  dismissRefusal();
  $(".open")?.remove();
  merge(page, entry);
  if (entry) show(entry, glance);
}

// Opens the first of these posts that still waits and that nobody else has open.
const moveOn = async (prefer) => enter(await fetchQueue({ prefer }));

// Most flags begin as a preview, whose full text follows in seconds. That takes its place unasked.
async function completePreviews(entry, page) {
  for (const box of boxes(entry)) {
    const full = $(`input[name="${CSS.escape(box.name)}"][data-preview="${box.value}"]`, page);
    if (full && box.name === entry.dataset.shown) await read(entry);
    else if (full) box.value = full.value;
  }
}

// A new score for the text on screen comes with new clues.
function isRescored(entry, page) {
  const { post, hash, stored } = $("article", entry).dataset;
  const latest = $(`input[name="${CSS.escape(post)}"][value="${hash}"]`, page);
  return latest && latest.dataset.stored !== stored;
}

async function poll() {
  const [before, entry] = [changes, $(".open")];
  const wish = entry ? { keep: [entry.dataset.shown, ...keys(entry)] } : { prefer: [] };
  const page = await fetchQueue({ ...wish, away: document.hidden }).catch(() => null);
  await inTurn(async () => {
    if (!page) {
      $("#health").className = "health spam";
      $("#health span").textContent = "No answer";
    } else if (before === changes && !entry) {
      enter(page, SURPRISE_MS);
    } else if (before === changes) {
      await completePreviews(entry, page);
      if (isRescored(entry, page)) await reread(entry);
      merge(page, entry);
    }
  });
  schedule();
}

let timer;
function schedule(wait = document.hidden ? HIDDEN_POLL_MS : POLL_MS) {
  clearTimeout(timer);
  timer = setTimeout(poll, wait);
}

const act = bind({
  // On a phone the open post scrolls with the list. One that has scrolled away is brought back instead.
  isInSight(entry) {
    const post = $(".panel", entry).getBoundingClientRect();
    const [top, bottom] = [$(".toolbar").getBoundingClientRect().bottom, $(".actions").getBoundingClientRect().top];
    const visible = Math.min(post.bottom, bottom) - Math.max(post.top, top);
    if (!isInline(entry) || visible >= Math.min(post.height, bottom - top) / 2) return true;
    scrollTo(entry);
    allowGlance();
    return false;
  },
  // The queue offers a post as undecided. A badge that has appeared on it since may not have been noticed.
  seenLabel: () => null,
  decided: (entry) => moveOn(fromHere(entry)),
  skip(entry) {
    for (const key of keys(entry)) skipped.add(key);
    remember({ action: newAction(), skip: true, keys: keys(entry) });
    toast("Skipped until you reload the page.");
    return moveOn(fromHere(entry));
  },
  async undo() {
    const step = await undo();
    for (const key of step.keys) skipped.delete(key);
    enter(await fetchQueue(step.skip ? { prefer: step.keys, back: true } : { reopen: step.keys }));
  },
  next: (entry) => open(entry.nextElementSibling),
  previous: (entry) => open(entry.previousElementSibling),
  top: () => open(entries()[0]),
  reload: async (entry) => enter(await fetchQueue({ prefer: fromHere(entry), back: true })),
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
  act(() => (member ? read(entry, $("input", member).name) : open(entry)));
});
document.addEventListener("visibilitychange", () => schedule(0));
if ($(".open") && $(".open") !== entries()[0]) scrollTo($(".open"));
focusPanel();
schedule();
