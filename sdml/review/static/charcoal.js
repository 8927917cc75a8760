// Reporting and flagging the post on screen, and the strip that shows how each write is doing.

import { $, send, toast } from "./desk.js";

const BUSY_MS = 1000;
const IDLE_MS = 5000;
const TONES = { arrived: "ham", failed: "spam", unknown: "warn" };
const strip = $("#outbox");
let timer;
let polls = 0; // lets a reply that a later one overtook be dropped

// Rows are changed in place, since a button that is replaced under the finger loses its click.
function show(writes) {
  const rows = writes.map(({ id, progress, words }) => {
    const row = $(`[data-id="${id}"]`, strip) ?? newRow(id);
    row.className = TONES[progress] ?? "";
    $("span", row).textContent = words;
    if (progress !== "waiting") $("button", row)?.remove();
    return row;
  });
  if (rows.length !== strip.children.length || rows.some((row, place) => row !== strip.children[place])) {
    strip.replaceChildren(...rows);
  }
}

function newRow(id) {
  const row = document.createElement("li");
  row.dataset.id = id;
  row.innerHTML = `<span></span><button type="button" data-write="take-back" aria-keyshortcuts="z"><kbd aria-hidden="true">z</kbd>Take back</button>`;
  return row;
}

async function poll() {
  const own = ++polls;
  const reply = await send("/charcoal/outbox").catch(() => null);
  if (own !== polls) return;
  if (reply) show(reply.writes);
  clearTimeout(timer);
  timer = setTimeout(poll, strip.children.length ? BUSY_MS : IDLE_MS);
}

// The label buttons are off while a post is coming on screen.
function canHaveBeenRead(article) {
  const { top, bottom } = article.getBoundingClientRect();
  return $("[data-action=spam]").getAttribute("aria-disabled") !== "true" && top < innerHeight && bottom > 0;
}

async function write(button) {
  const act = button.dataset.write;
  if (act === "take-back") return send("/charcoal/outbox/take-back", { id: Number(button.closest("li").dataset.id) });
  const article = $(".open article[data-post]");
  if (!article) return;
  if (!canHaveBeenRead(article)) return toast("Nothing was sent: the post was changing, or is out of sight.");
  const { post, hash } = article.dataset;
  if (act === "report" && !confirm(`Report ${post}?\n\n${button.dataset.warning}`)) return;
  const [site, id] = post.split("/");
  const { progress, words } = await send("/charcoal/outbox", { act, site, id: Number(id), text_hash: hash });
  if (progress !== "waiting") toast(words);
}

document.addEventListener("click", ({ target }) => {
  const button = target.closest("[data-write]");
  if (button) write(button).catch((error) => toast(error.message)).then(poll);
});
poll();
