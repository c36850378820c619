"""Each request's `max_tokens`, and the kind of reply that earlier answers were asked for."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.add_column("recourse_requests", sa.Column("max_tokens", sa.Integer))
    op.execute(
        sa.text(
            "INSERT INTO recourse_documents (key, edition, text, stored_at) "
            "SELECT 'default_reply', 0, :text, 0 WHERE EXISTS (SELECT 1 FROM recourse_requests)"
        ).bindparams(text='{"format_version":1,"reply":"reasoning"}')
    )
