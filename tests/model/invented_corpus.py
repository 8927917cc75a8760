"""Invented posts from templates, for tests that need a corpus."""

import random

PRODUCTS = ["Zentrova", "Slimvex", "Maxolyn", "Dermaluxe", "Ketoburst", "Vigorix", "Lumiskin", "Brainovo"]
PITCHES = [
    "{} is the best natural supplement to lose weight fast",
    "Buy {} today and get your free trial bottle",
    "{} reviews: amazing anti aging cream for younger skin",
    "Boost your muscle and stamina with {} pills",
    "Order {} now at the official website, limited offer",
]
THINGS = ["printer", "router", "compiler", "database", "keyboard", "kernel", "browser", "monitor", "script"]
FAULTS = [
    "crashes on start",
    "ignores my settings",
    "hangs after sleep",
    "logs an odd error",
    "will not update",
]
TRIES = ["I checked the logs", "I reinstalled the driver", "I cleared the cache", "I read the manual"]


def spam_post(number, chance):
    product = chance.choice(PRODUCTS)
    title, *lines = (pitch.format(product) for pitch in chance.sample(PITCHES, 3))
    link = f'<a href="https://{product.lower()}{number}.example/buy">{product}</a>'
    return {"title": title, "body": f"<p>{'. '.join(lines)}. {link}</p>", "label": "spam"}


def ham_post(number, chance):
    thing, other = chance.sample(THINGS, 2)
    return {
        "title": f"Why is it that my {thing} {chance.choice(FAULTS)}?",
        "body": f"<p>Since version {number}, the {thing} {chance.choice(FAULTS)}. {chance.choice(TRIES)}, "
        f"but the {other} still {chance.choice(FAULTS)}. What else can I try?</p>",
        "label": "ham",
    }


def corpus(spam=40, ham=300, first_id=1):
    chance = random.Random(first_id)
    makers = [spam_post] * spam + [ham_post] * ham
    chance.shuffle(makers)
    return [{"site": "superuser.com", "id": n, **make(n, chance)} for n, make in enumerate(makers, first_id)]


def flipped(posts):
    return [post | {"label": "ham" if post["label"] == "spam" else "spam"} for post in posts]
