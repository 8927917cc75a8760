"""Build the starter model that ships in the package.

python scripts/build_starter.py CORPUS
"""

import argparse
import html
from dataclasses import replace
from pathlib import Path

import numpy as np
from harness import load
from msgspec.structs import replace as changed

from sdml.model.model import Starter
from sdml.model.sample import Sample, choose
from sdml.model.training import fit
from sdml.model.vocabulary import teaches, vocabulary_of
from sdml.pipeline.parallel import in_parallel
from sdml.pipeline.sampling import read_sample
from sdml.store.models.starter import STARTER_FILE, save_starter

# The corpus's test files stay out, so that they can still measure the starter.
FILES = ("titles/train", "ordinary/train", "reported")
# These keep the file under 15 MB.
LIMITS = {"word": 150_000, "pair": 700_000, "shape": 150_000, "spelling": 600_000, "site word": 300_000}


def web_spam(corpus):
    """Its platform escaped the spammers' links, and the words "a href" would give a quarter of it away."""
    return [changed(post, body=html.unescape(post.body)) for post in load(corpus, "web-spam")]


def build_starter(posts):
    posts = list(filter(teaches, posts))
    vocabulary = vocabulary_of(posts).pruned(LIMITS)
    ordinary = [post for post in posts if post.label == "ham" and post.body]
    others = [post for post in posts if post.label == "spam" or not post.body]
    sample = read_sample(others + choose(ordinary, "ordinary", with_body=True, scale=2))
    fitted, _ = fit(vocabulary.counts, replace(sample, for_unseen_sites=True), in_parallel)
    return Starter(vocabulary, fitted, np.unique(Sample.of(posts).fingerprints()))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    folder = parser.parse_args().corpus
    save_starter(build_starter(web_spam(folder) + load(folder, *FILES)))
    print(f"Wrote {STARTER_FILE}: {STARTER_FILE.stat().st_size / 1e6:.1f} MB")
