// The queue's list, kept current without moving what is being read.

import { $, boxes, count, kept, keys } from "./desk.js";

export const list = $("#entries");
const ticks = kept("ticks", {}); // those the operator has changed, which outlast a regrouping and a reload
const unseen = new Set(); // posts that arrived above the part of the list in view

export const entries = () => [...list.children];
export const holding = (key, among = entries()) => among.find((entry) => keys(entry).includes(key));
const texts = (entry) => String(boxes(entry).map((box) => `${box.name} ${box.value}`).sort());
const isHiddenAbove = (entry) => entry.getBoundingClientRect().bottom <= $(".toolbar").getBoundingClientRect().bottom + 1;

export function announce(pill, message) {
  const [, words = $("button", pill).appendChild(new Text())] = $("button", pill).childNodes;
  if (words.data !== message) words.data = message;
  pill.hidden = !message;
}

function countUnseen() {
  const above = new Set(entries().filter(isHiddenAbove).flatMap(keys));
  for (const key of unseen) if (!above.has(key)) unseen.delete(key);
  announce($("#above"), unseen.size ? `↑ ${count(unseen.size, "new post")}` : "");
}

function update(selector, root, latest) {
  const [before, after] = [$(selector, root), $(selector, latest)];
  if (!before.isEqualNode(after)) before.replaceWith(after.cloneNode(true));
}

const described = (root) =>
  [...root.querySelectorAll("[data-facts]")].map((line) => [line.dataset.facts, line.closest(".row, li, header")]);

// A post's own score stays, since it changes only together with its clues.
export function updateFacts(source) {
  const latest = new Map(described(source));
  for (const [key, block] of described(list)) {
    const parts = [".author", "time", ".badges", ...(block.matches("header") ? [] : [".chance"])];
    for (const part of latest.has(key) ? parts : []) update(part, block, latest.get(key));
  }
}

function restoreTicks() {
  const changed = ticks.get();
  for (const box of list.querySelectorAll(".entry:not([data-chosen]) .wave input")) box.checked = changed[box.name] ?? box.checked;
}

function newsOf(keep, successor, page) {
  const added = successor ? keys(successor).filter((key) => !keys(keep).includes(key)).length : 0;
  const changed = !successor || texts(successor) !== texts(keep);
  const hasGone = described($("#gone", page)).some(([key]) => keys(keep).includes(key));
  return hasGone ? $("#gone", page).dataset.news : (added ? `${count(added, "more post")} in this wave` : changed ? "This has changed" : "");
}

// Brings the list up to date. The entry to `keep` stays as it is, where it is, whatever became of its posts.
export function merge(page, keep) {
  const known = new Set(entries().flatMap(keys));
  const current = new Map(entries().filter((entry) => !entry.matches("[data-chosen]")).map((entry) => [texts(entry), entry]));
  const fresh = [...$("#entries", page).children];
  const anchor = keep?.isConnected && !isHiddenAbove(keep) ? keep : entries().find((entry) => !isHiddenAbove(entry));
  const anchorTop = anchor?.getBoundingClientRect().top;

  updateFacts(page);
  const wanted = fresh.map((entry) => current.get(texts(entry)) ?? entry);
  const successor = keep && keys(keep).map((key) => holding(key, fresh)).find(Boolean);
  if (successor) wanted[fresh.indexOf(successor)] = keep;
  else if (keep) wanted.splice(Math.max(entries().indexOf(keep), 0), 0, keep);
  announce($("#changed"), keep ? newsOf(keep, successor, page) : "");
  for (const entry of wanted) {
    const latest = holding(keys(entry)[0], fresh);
    if (latest) update(".colleague", entry, latest);
  }

  for (const entry of entries()) if (!wanted.includes(entry)) entry.remove();
  let place = list.firstElementChild;
  for (const entry of wanted) {
    // Moving the kept entry would reset its scrolling, so others move around it.
    if (entry === place || (entry === keep && keep.isConnected)) place = entry.nextElementSibling;
    else list.insertBefore(entry, place);
    for (const key of keys(entry)) if (!known.has(key)) unseen.add(key);
  }
  restoreTicks();
  if (anchor?.isConnected) scrollBy(0, anchor.getBoundingClientRect().top - anchorTop);

  for (const part of ["#health", "#end"]) update(part, document, page);
  showTotal($("#entries", page).dataset.total);
  countUnseen();
}

function showTotal(total) {
  if ($("#total")) $("#total").textContent = total;
  document.title = `${total === "0" ? "" : `(${total}) `}Queue · sdml`;
}

list.addEventListener("change", ({ target }) => {
  ticks.set(Object.fromEntries([...Object.entries(ticks.get()).slice(-1000), [target.name, target.checked]]));
});
addEventListener("scroll", () => unseen.size && countUnseen());
restoreTicks();
showTotal(list.dataset.total);
