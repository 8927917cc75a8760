"""Train on awkward corpora on top of the starter model, and see what each kind of spam loses or gains.

python scripts/bench_adaptation.py CORPUS

No corpus here has a post that the starter was built from, or one that is scored.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
from harness import Sdml, write
from msgspec.structs import replace
from starter_data import as_post, records


def main(corpus):
    def posts(name, label):
        return [as_post(row) for row in records(corpus, name) if row["label"] == label]

    ordinary, titles, near_misses = (
        posts("ordinary/test", "ham"),
        posts("titles/test", "spam"),
        posts("reported", "ham"),
    )
    known = [post for post in ordinary if post.question_id % 3 == 0]
    casino, mail = posts("forums/casino", "spam"), posts("mail/test", "spam")
    corpora = {
        "titles and ordinary posts": titles[:3600] + known,
        "one campaign": casino[:1000] + known[::10],
        "spam alone": mail[:3000],
        "near misses alone": near_misses[::2],
        "ordinary posts alone": known,
        "e-mail, and near misses": mail[:3000] + posts("mail/test", "ham") + near_misses[::2],
    }
    scored = {
        "comments": posts("comments/test", "spam"),
        "reported": posts("reported", "spam"),
        "titles": titles[3600:],
        "casino": casino[1000:],
        "near misses": near_misses[1::2],
        "ordinary": [post for post in ordinary if post.question_id % 3],
    }
    every = [replace(post, label=None) for some in scored.values() for post in some]
    print(f"{'% flagged':28}", *(f"{name:>12}" for name in scored))
    for name, own in {"the starter alone": [], **corpora}.items():
        with tempfile.TemporaryDirectory() as folder:
            sdml = Sdml(Path(folder), starter=True)
            if own:
                sdml("import", write(sdml.folder / "own.jsonl", own))
                sdml("prepare")
            flagged = np.split(
                sdml.log_odds(every) > 0, np.cumsum([len(some) for some in scored.values()])[:-1]
            )
        print(f"{name:28}", *(f"{100 * each.mean():12.2f}" for each in flagged), flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    main(parser.parse_args().corpus)
