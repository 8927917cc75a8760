"""Every feature of the model. To add one, declare it in a file here and list that file below."""

from sdml.model.features import abuse, author, contacts, context, language, links, tokens

FEATURES = (
    *tokens.FEATURES,
    *contacts.FEATURES,
    *links.FEATURES,
    *context.FEATURES,
    *language.FEATURES,
    *abuse.FEATURES,
    *author.FEATURES,
)
