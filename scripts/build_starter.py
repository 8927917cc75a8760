"""Build the starter model that ships in the package.

python scripts/build_starter.py CORPUS
"""

import argparse
from pathlib import Path

import numpy as np
from starter_data import RECIPE, as_sample, examples

from sdml.model.artifact import Starter
from sdml.model.counts.likelihoods import Likelihoods
from sdml.model.counts.vocabulary import vocabulary_of
from sdml.model.training.fit import fit
from sdml.model.training.probes import ORDINARY, make_probes
from sdml.pipeline.parallel import in_parallel
from sdml.store.models.starter import STARTER_FILE, save_starter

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


def build_starter(some):
    vocabulary, sample = vocabulary_of([each.post for each in some]).pruned(LIMITS), as_sample(some)
    fitted, ratios = fit(vocabulary.counts, sample, in_parallel, recipe=RECIPE)
    # Someone may own a domain or a name that an invented post happens to use.
    real = vocabulary_of([each.post for each in some if not each.kind.startswith("invented")])
    vocabulary.counts["contact"] = real.counts["contact"]
    kinds = [PROBED.get(each.kind, "") for each in some]
    probes = make_probes(sample, kinds, ratios, Likelihoods(vocabulary.counts), fitted)
    return Starter(vocabulary, fitted, probes, np.unique(sample.fingerprints()))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    save_starter(build_starter(list(examples(parser.parse_args().corpus))))
    print(f"Wrote {STARTER_FILE}: {STARTER_FILE.stat().st_size / 1e6:.1f} MB")
