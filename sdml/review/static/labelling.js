// Giving a label to exactly what is on screen, and taking it back.

import { $, boxes, count, inTurn, kept, read, send, toast, tools } from "./desk.js";

const WORDS = { spam: "spam", ham: "not spam", other: "other" };
// Nobody reads a post sooner than this, so an earlier press was meant for the one before.
export const GLANCE_MS = 300;
const ATTEMPTS = 3;
const RETRY_MS = 500;
const steps = kept("steps", []); // what this tab has done, for undo
let moving = 0; // presses that have yet to change what is on screen
let glancing = 0;
let glanceTimer;
let refused; // a label that a colleague's came before, until the operator overrules that or moves on

const isReady = () => !moving && !glancing;

function showReadiness() {
  for (const name in WORDS) $(`[data-action=${name}]`).setAttribute("aria-disabled", !isReady());
}

// No label is taken until what has just come on screen can have been seen.
export function allowGlance(ms = GLANCE_MS) {
  clearTimeout(glanceTimer);
  glancing = 1;
  glanceTimer = setTimeout(() => showReadiness((glancing = 0)), ms);
  showReadiness();
}

export const remember = (step) => steps.set([...steps.get().slice(-200), step]);
const forget = ({ action }) => steps.set(steps.get().filter((step) => step.action !== action));
export const newAction = () => [...crypto.getRandomValues(new Uint32Array(4))].map((n) => n.toString(36)).join("");

// Sending an action again changes nothing, so a lost reply is simply asked for again.
async function insist(path, body) {
  for (let attempt = 1; ; attempt++) {
    try {
      return await send(path, body);
    } catch (error) {
      if (error.status || attempt === ATTEMPTS) throw error;
      await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
    }
  }
}

export function dismissRefusal() {
  refused = undefined;
  $("#refusal").hidden = true;
}

// Returns whether the entry is done with. It is not while a refusal waits for the operator.
async function decide(label, posts) {
  const sent = JSON.stringify([label, posts]);
  const unanswered = steps.get().findLast((step) => step.sent === sent);
  const step = { action: unanswered?.action ?? newAction(), keys: posts.map(([site, id]) => `${site}/${id}`) };
  dismissRefusal();
  forget(step);
  remember({ ...step, sent }); // before the reply, since a label can be stored and its reply lost
  try {
    const changed = (await insist("/labels", { action: step.action, label, posts })).posts.length;
    forget(step);
    if (changed) remember(step);
    toast(changed ? `${count(changed, "post")} marked ${WORDS[label]}. Undo takes it back.` : `Already marked ${WORDS[label]}.`);
  } catch (error) {
    if (!error.status) throw new Error(`${error.message} Press the key again: nothing is decided twice.`);
    forget(step);
    if (error.status !== 409) throw error;
    if (Object.values(error.theirs ?? {}).some((theirs) => theirs !== label)) return offerToOverrule(error, label, posts);
    toast(error.message, 10000);
  }
  return true;
}

function offerToOverrule({ message, theirs }, label, posts) {
  const known = ([site, id, hash, seen]) => [site, id, hash, `${site}/${id}` in theirs ? theirs[`${site}/${id}`] : seen];
  refused = { label, posts: posts.map(known) };
  $("#refusal p").textContent = message;
  $("#refusal span").textContent = WORDS[label];
  $("#refusal").hidden = false;
  toast("");
  return false;
}

// Takes back this tab's last step among those `wanted`, and returns that step.
export async function undo(wanted = () => true) {
  const step = steps.get().findLast(wanted);
  if (!step) throw new Error("Nothing to undo.");
  const { posts, message } = step.skip ? { message: "No longer skipped." } : await insist("/undo", { action: step.action });
  forget(step);
  toast(message, 10000);
  return posts?.length ? { ...step, keys: posts } : step;
}

// Binds the buttons. `page` gives a handler for each of its own, and:
//   isInSight(entry), seenLabel(entry), and decided(entry), which moves on after a label.
export function bind(page) {
  function act(task) {
    showReadiness(moving++);
    inTurn(task).then(() => showReadiness(moving--));
  }

  // What is on screen is read here, at the press, and never when its turn comes.
  function label(entry, name) {
    if (!isReady()) return toast("Not yet: the post on screen was changing. Nothing was recorded.");
    if (!page.isInSight(entry)) return toast("That is the open post. Nothing was recorded.");
    const ticked = boxes(entry).filter((box) => box.checked);
    if (!ticked.length) return toast("Tick at least one post of this wave first.");
    const posts = ticked.map(({ name, value }) => [name.split("/")[0], Number(name.split("/")[1]), value, page.seenLabel(entry)]);
    act(async () => (await decide(name, posts)) && page.decided(entry));
  }

  document.addEventListener("click", ({ target, detail }) => {
    const name = target.closest("[data-action]")?.dataset.action;
    const entry = $(".open");
    if (name in WORDS) {
      if (entry && detail < 2) label(entry, name); // the second half of a double click is no decision
    } else if (name === "overrule") {
      const { label, posts } = refused ?? {};
      if (label && !moving) act(async () => (await decide(label, posts)) && page.decided(entry));
    } else if (name in tools) {
      if (entry) tools[name](entry);
    } else if (name in page) {
      act(() => ($(".open") || name === "undo") && page[name]($(".open")));
    }
  });
  document.addEventListener("sdml:changed", () => act(() => $(".open") && reread($(".open"))));
  return act;
}

// Shows the open post again, as it is now.
export async function reread(entry) {
  const before = $("article", entry).dataset.hash;
  await read(entry);
  if ($("article", entry).dataset.hash !== before) allowGlance();
}
