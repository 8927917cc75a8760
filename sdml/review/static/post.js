// The page of a single post.

import { $ } from "./desk.js";
import { bind, dismissRefusal, reread, undo } from "./labelling.js";

function refresh(entry) {
  dismissRefusal();
  return reread(entry);
}

bind({
  isInSight: () => true,
  seenLabel: (entry) => $("article", entry).dataset.label || null,
  decided: refresh,
  reload: refresh,
  undo: (entry) => undo((step) => !step.skip && step.keys.includes(entry.dataset.shown)).then(() => refresh(entry)),
});
