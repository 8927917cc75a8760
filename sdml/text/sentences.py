"""Where sentences start."""

import numpy as np

from sdml.text.markup import CODE_FOLLOWS
from sdml.text.words import SPACE, Array, Words


def sentence_borders(words: Words) -> Array:
    r"""Each sentence's first word, and one past the last sentence's last. A line's end is a sentence's too.

    >>> sentence_borders(Words(["See a.com now! Or not\nat all", "Fine"])).tolist()
    [0, 4, 6, 8, 9]
    """
    codes = words.codes[:-1]
    ends = (codes == ord(".")) | (codes == ord("!")) | (codes == ord("?"))
    ends &= words.classes[1:] == SPACE
    for mark in "\n。" + CODE_FOLLOWS:
        ends |= codes == ord(mark)
    following = np.append(np.searchsorted(words.starts, np.flatnonzero(ends)), len(words.keys))
    return following[np.diff(following, prepend=-1) > 0]
