// The page of a single post.

import { bind, decide, read, undo } from "./desk.js";

bind({
  decide: (entry, label) => decide(entry, label).finally(() => read(entry)),
  undo: (entry) => undo().then(() => read(entry)),
});
