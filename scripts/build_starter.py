"""Build the starter model that ships in the package.

python scripts/build_starter.py CORPUS
"""

import argparse
from collections import Counter
from pathlib import Path

import numpy as np
from starter_data import RECIPE, as_sample, examples

from sdml.model.artifact import Starter
from sdml.model.counts.likelihoods import Likelihoods
from sdml.model.counts.vocabulary import vocabulary_of
from sdml.model.training.fit import fit
from sdml.model.training.probes import ORDINARY, make_probes
from sdml.pipeline.parallel import in_parallel
from sdml.post import Post
from sdml.store.models.starter import STARTER_FILE, save_starter
from sdml.text.reading import read
from sdml.text.urls.popularity import OBSCURE, popularity

# These keep the file small, and the model quick to load.
LIMITS = {"word": 200_000, "pair": 700_000, "site word": 300_000}
PROBED = {
    "ordinary, unseen site": ORDINARY,
    "spam titles": "spam titles",
    "link drops": "link drops",
    "human-like comments": "spam comments",
    "profile spam": "profile spam",
    "spammers' pages": "help lines and sales pitches",
    "invented spam": "help lines and sales pitches",
    "invented spam title": "spam titles of today's kinds",
}


def citations(some):
    """A link to each real site that invented honest posts cite more than once, and no spam does.

    Each site of the network has its own, such as tio.run for code golf, and the real ham covers few sites.
    """
    domains = {"ham": Counter(), "spam": Counter()}
    for each in some:
        if each.post.label == "spam" or each.kind == "invented ham":
            domains[each.post.label].update({link.domain for link in read(each.post).links})
    return [
        Post(label="ham", body=f"https://{domain}/")
        for domain, posts in domains["ham"].items()
        if posts > 1 and domain not in domains["spam"]
        if not domain.endswith(".com") or popularity(domain) > OBSCURE  # the made-up ones end in .com
    ]


def build_starter(some):
    vocabulary = vocabulary_of([each.post for each in some if each.counted]).pruned(LIMITS)
    sample = as_sample(some)
    fitted, ratios = fit(vocabulary.counts, sample, in_parallel, recipe=RECIPE)
    # Someone may own a domain or a name that an invented post happens to use.
    real = [each.post for each in some if not each.kind.startswith("invented")]
    vocabulary.counts["contact"] = vocabulary_of(real + citations(some)).counts["contact"]
    kinds = [PROBED.get(each.kind, "") for each in some]
    probes = make_probes(sample, kinds, ratios, Likelihoods(vocabulary.counts), fitted)
    return Starter(vocabulary, fitted, probes, np.unique(sample.fingerprints()[sample.copies > 0]))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    save_starter(build_starter(list(examples(parser.parse_args().corpus))))
    print(f"Wrote {STARTER_FILE}: {STARTER_FILE.stat().st_size / 1e6:.1f} MB")
