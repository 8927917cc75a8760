// What the queue and a single post's page share. An entry is an element with a checkbox for each of its
// posts, named by the post's key and valued at the hash of its text, and a reader that shows one of them.

import "./keys.js";

const TOAST_MS = 5000;
const REPLY_MS = 15000;

export const $ = (selector, root = document) => root.querySelector(selector);
export const boxes = (entry) => [...entry.querySelectorAll("input[data-report]")];
export const keys = (entry) => boxes(entry).map((box) => box.name);
export const count = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;

let toastTimer;
export function toast(message, stay = TOAST_MS) {
  $("#toast").textContent = message;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => ($("#toast").textContent = ""), stay);
}

// Gives the reply's text. An error that has a `status` is sdml's refusal; one without it is a lost reply.
async function ask(path, body) {
  const post = body && { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  let reply, text;
  try {
    // The origin has no password in it, even when the page's address does. fetch() refuses one that has.
    reply = await fetch(location.origin + path, { ...post, signal: AbortSignal.timeout(REPLY_MS) });
    text = await reply.text();
  } catch {
    throw new Error("sdml does not answer. Is it still running?");
  }
  if (reply.ok) return text;
  const isJson = reply.headers.get("Content-Type")?.includes("json");
  const { error = `sdml answered with error ${reply.status}.`, ...details } = isJson ? JSON.parse(text) : {};
  throw Object.assign(new Error(error), details, isJson && { status: reply.status });
}

export const send = async (path, body) => JSON.parse(await ask(path, body));

export async function fragment(path, body) {
  const template = document.createElement("template");
  template.innerHTML = await ask(path, body);
  return template.content;
}

// Shows one of an entry's posts. From then on a label applies to the text shown.
export async function read(entry, key = entry.dataset.shown) {
  const article = $("article", await fragment(`/posts/${key}/reader`));
  entry.dataset.shown = key;
  $(".reader", entry).replaceChildren(article);
  for (const box of boxes(entry)) {
    if (box.name === key) box.value = article.dataset.hash;
    box.closest(".wave li")?.setAttribute("aria-current", box.name === key);
  }
}

// Something that this tab keeps across reloads.
export const kept = (name, empty) => ({
  get: () => JSON.parse(sessionStorage[name] ?? "null") ?? empty,
  set: (value) => void (sessionStorage[name] = JSON.stringify(value)),
});

let pending = Promise.resolve();

// Runs tasks one after another, so that an update never lands in the middle of a label.
export function inTurn(task) {
  return (pending = pending.then(task).catch((error) => toast(error.message, 2 * TOAST_MS)));
}

export const tools = {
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
