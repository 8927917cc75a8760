// What the queue and a single post's page share. An entry is an element with a checkbox for each of its
// posts, named by the post's key and valued at the hash of its text, and a reader that shows one of them.

import "./keys.js";

const WORDS = { spam: "spam", ham: "not spam", other: "other" };
const TOAST_MS = 5000;

export const $ = (selector, root = document) => root.querySelector(selector);
export const boxes = (entry) => [...entry.querySelectorAll("input[type=checkbox]")];
export const count = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;

let toastTimer;
export function toast(message, stay = TOAST_MS) {
  $("#toast").textContent = message;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => ($("#toast").textContent = ""), stay);
}

async function ask(path, options) {
  // The origin has no password in it, even when the page's address does. fetch() refuses one that has.
  const reply = await fetch(location.origin + path, options).catch(() => {
    throw new Error("sdml does not answer. Is it still running?");
  });
  if (reply.ok) return reply;
  const { error } = await reply.json().catch(() => ({}));
  throw Object.assign(new Error(error ?? `sdml answered with error ${reply.status}.`), { status: reply.status });
}

export async function fragment(path) {
  const template = document.createElement("template");
  template.innerHTML = await (await ask(path)).text();
  return template.content;
}

async function send(path, body) {
  const headers = { "Content-Type": "application/json" };
  return (await ask(path, { method: "POST", headers, body: JSON.stringify(body) })).json();
}

export const fetchReader = (key) => fragment(`/posts/${key}/reader`);

// Shows one of an entry's posts. From then on a verdict applies to the text shown.
export async function read(entry, key = entry.dataset.shown, loading = fetchReader(key)) {
  entry.dataset.shown = key;
  const article = $("article", await loading);
  if (entry.dataset.shown !== key) return;
  $(".reader", entry).replaceChildren(article);
  for (const box of boxes(entry)) {
    if (box.name === key) box.value = article.dataset.hash;
    box.closest(".wave li")?.setAttribute("aria-current", box.name === key);
  }
}

// What this tab has done, for undo. It outlasts a reload.
export function remember(step) {
  sessionStorage.steps = JSON.stringify([...steps().slice(-200), step]);
}
const steps = () => JSON.parse(sessionStorage.steps ?? "[]");

function ticked(entry) {
  const chosen = boxes(entry).filter((box) => box.checked);
  if (!chosen.length) throw new Error("Tick at least one post of this wave first.");
  return chosen;
}

// Returns the keys of the posts decided.
export async function decide(entry, label) {
  const chosen = ticked(entry);
  const posts = chosen.map(({ name, value }) => [name.split("/")[0], Number(name.split("/")[1]), value]);
  const action = String(Math.random());
  await send("/verdicts", { action, label, posts });
  remember({ action });
  toast(`${count(posts.length, "post")} marked ${WORDS[label]}. Undo takes it back.`);
  return chosen.map((box) => box.name);
}

// Returns the keys of the posts brought back.
export async function undo() {
  const step = steps().at(-1);
  if (!step) throw new Error("Nothing to undo.");
  const keys = step.skipped ?? (await send("/undo", { action: step.action })).posts;
  sessionStorage.steps = JSON.stringify(steps().slice(0, -1));
  toast(keys.length ? `Undone for ${count(keys.length, "post")}.` : "That changed nothing, or has been overruled.");
  return keys;
}

const shared = {
  view: (entry) => void window.open($("article .facts a", entry).href, "_blank", "noreferrer"),
  async copy(entry) {
    const command = boxes(entry).find((box) => box.name === entry.dataset.shown).dataset.report;
    try {
      await navigator.clipboard.writeText(command);
      toast(`Copied ${command}`);
    } catch {
      // Browsers keep the clipboard from a page on plain HTTP, unless it is on loopback.
      prompt("Copy this into chat:", command);
    }
  },
};

let pending = Promise.resolve();
let deciding = false;

// Runs tasks one after another, so that an update never lands in the middle of a verdict.
export function inTurn(task) {
  return (pending = pending.then(task).catch((error) => toast(error.message, 2 * TOAST_MS)));
}

// Binds the buttons. `handlers.decide(entry, label)` takes the three verdicts.
export function bind(handlers) {
  document.addEventListener("click", ({ target }) => {
    const name = target.closest("[data-action]")?.dataset.action;
    if (name in WORDS) {
      // A second press before the next post is on screen would decide that one unread.
      if (deciding) return;
      deciding = true;
      inTurn(() => $(".open") && handlers.decide($(".open"), name)).then(() => (deciding = false));
    } else if (name) {
      inTurn(() => ($(".open") || name === "undo") && (handlers[name] ?? shared[name])($(".open")));
    }
  });
}
