"""The classifiers that sdml is compared with. Each takes training texts, their labels and test texts.

Run as a script, this is the scikit-learn side of the speed benchmark: `fit-svm FILE`, `fit-nb FILE MODEL`
and `score-nb FILE MODEL`.
"""

import json
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import joblib
import numpy as np
from selectolax.lexbor import LexborHTMLParser
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline, make_union
from sklearn.svm import LinearSVC


def text_of(post):
    """A post's own title, and its body's text and link targets."""
    page = LexborHTMLParser(post.get("body") or "")
    targets = [anchor.attrs.get("href") or "" for anchor in page.tags("a")]
    title = post.get("title") if post.get("kind") != "answer" else ""
    return " ".join([title or "", page.text(separator=" "), *targets])


def tfidf_pipeline():
    return make_pipeline(TfidfVectorizer(min_df=2), MultinomialNB())


def svm_pipeline():
    words = TfidfVectorizer(ngram_range=(1, 2), min_df=2, sublinear_tf=True)
    characters = TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), min_df=2, sublinear_tf=True)
    return make_pipeline(make_union(words, characters), LinearSVC(C=0.5))


def word_bayes(train, spam, test):
    return np.diff(
        make_pipeline(CountVectorizer(), MultinomialNB()).fit(train, spam).predict_log_proba(test)
    )[:, 0]


def tfidf_bayes(train, spam, test):
    return np.diff(tfidf_pipeline().fit(train, spam).predict_log_proba(test))[:, 0]


def linear_svm(train, spam, test):
    return svm_pipeline().fit(train, spam).decision_function(test)


def _words(text):
    return " ".join(re.findall(r"\w+", text.lower()))


def _shuffled(train, spam):
    return [(_words(train[index]), spam[index]) for index in np.random.default_rng(0).permutation(len(train))]


def fast_text(train, spam, test):
    import fasttext

    with tempfile.NamedTemporaryFile("w") as file:
        file.writelines(f"__label__{int(label)} {text}\n" for text, label in _shuffled(train, spam))
        file.flush()
        model = fasttext.train_supervised(
            file.name, wordNgrams=2, epoch=25, lr=0.5, dim=50, thread=1, verbose=0
        )
    # The margin before the softmax, since the probabilities saturate and tie.
    ham, of_spam = (model.get_output_matrix()[model.labels.index(f"__label__{each}")] for each in (0, 1))
    return np.array([model.get_sentence_vector(_words(text)) @ (of_spam - ham) for text in test])


def vowpal_wabbit(train, spam, test):
    from vowpalwabbit import Workspace

    model = Workspace("--loss_function logistic --ngram 2 -b 22 --quiet")
    for text, label in _shuffled(train, spam) * 3:
        model.learn(f"{1 if label else -1} | {text}")
    return np.array([model.predict(f"| {_words(text)}") for text in test])


def bogofilter(train, spam, test):
    def run(folder, option, texts):
        mailbox = "".join(
            f"From x\nSubject:\n\n{' '.join(text.split())}\n\n" for text in (f". {t}" for t in texts)
        )
        return subprocess.run(
            ["bogofilter", "-C", "-d", folder, "-M", option], input=mailbox.encode(), capture_output=True
        )

    with tempfile.TemporaryDirectory() as folder:
        for option, wanted in ("-s", True), ("-n", False):
            run(folder, option, [text for text, label in zip(train, spam, strict=True) if label == wanted])
        return np.array(run(folder, "-TT", test).stdout.split(), float)


PEERS = {
    "word Naive Bayes": word_bayes,
    "TF-IDF MultinomialNB": tfidf_bayes,
    "LinearSVC": linear_svm,
    "fastText": fast_text,
    "Vowpal Wabbit": vowpal_wabbit,
    "bogofilter": bogofilter,
}


def main(job, path, model=None):
    with Path(path).open() as file:
        posts = [json.loads(line) for line in file]
    texts = [text_of(post) for post in posts]
    if job == "score-nb":
        for post, (p_ham, p_spam) in zip(
            posts, joblib.load(model).predict_proba(texts).tolist(), strict=True
        ):
            print(
                json.dumps({"site": post.get("site"), "id": post.get("id"), "p_spam": p_spam, "p_ham": p_ham})
            )
        return
    fitted = (svm_pipeline if job == "fit-svm" else tfidf_pipeline)().fit(
        texts, [post["label"] for post in posts]
    )
    if model:
        joblib.dump(fitted, model)


if __name__ == "__main__":
    main(*sys.argv[1:])
