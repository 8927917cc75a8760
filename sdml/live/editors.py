"""Finding what new users have added to other people's posts."""

from collections.abc import Callable, Collection, Mapping, Sequence

from sdml.clock import DAY
from sdml.live.reply import Reply
from sdml.model.edits import Edit, added_text
from sdml.post import ESTABLISHED_REPUTATION, Post
from sdml.sources.stackexchange.items import ApiPost, Revision, User, encodable, plain_text
from sdml.text.reading import read

# A stored post's body and edit, by its id.
Earlier = Mapping[int, tuple[str | None, Edit | None]]
FetchRevisions = Callable[[str, Collection[int]], list[Revision]]


def find_edits(
    reply: Reply, changed: Sequence[Post], earlier: Earlier, fetch: FetchRevisions
) -> dict[str, Edit]:
    """The edits to judge apart from their posts, by `Post.key`.

    Only one that brings in a contact counts: a few mended words are too little to judge.
    """
    posts = {post.id: post for post in changed if post.id and post.body}
    editors = {id: editor for id in posts if (editor := _new_editor(reply, reply.items[id]))}
    before = {id: body for id in editors if id in earlier and (body := earlier[id][0]) is not None}
    if unseen := [id for id in editors.keys() - before.keys() if read(posts[id]).body.contacts]:
        if reply.revisions is None:
            reply.revisions = fetch(reply.batch.site, unseen)
        before |= {id: body for id in unseen if (body := _body_before(reply.revisions, id, editors[id]))}
    edits = {}
    for id, post in posts.items():
        standing = earlier[id][1] if id in earlier else None
        if id in before and (edit := _edit(post, before[id], editors[id])):
            edits[post.key] = edit
        elif standing and standing.is_in(post.body or ""):
            edits[post.key] = standing  # a second, harmless edit must not hide the first
    return edits


def _new_editor(reply: Reply, item: ApiPost) -> User | None:
    editor, thread = item.last_editor, reply.threads[item.question_id]
    if editor is None or (editor.user_id is not None and editor.user_id == item.owner.user_id):
        return None
    is_recent = thread.last_activity_date - (item.last_edit_date or 0) < DAY
    return editor if is_recent and (editor.reputation or 0) < ESTABLISHED_REPUTATION else None


def _body_before(revisions: Sequence[Revision], post_id: int, editor: User) -> str | None:
    """The body as it was before this editor's latest run of changes."""
    changes = [each for each in revisions if each.post_id == post_id and each.last_body is not None]
    body = None
    for change in sorted(changes, key=lambda each: -each.creation_date):
        if change.user.user_id != editor.user_id:
            break
        body = change.last_body
    return body and encodable(body)


def _edit(post: Post, before: str, editor: User) -> Edit | None:
    edit = Edit(
        added=added_text(before, post.body or ""),
        editor=editor.display_name and plain_text(editor.display_name),
        editor_id=editor.user_id,
        account_id=editor.account_id,
        reputation=editor.reputation,
    )
    brought = {*read(edit.as_post(post)).body.contacts} - {*read(Post(body=before)).body.contacts}
    return edit if brought else None
