"""Answers given on the rating page."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.create_table(
        "recourse_ratings",
        sa.Column("id", sa.String(32), primary_key=True),
        sa.Column("dataset", sa.Text, nullable=False),
        sa.Column("labeller", sa.Text, nullable=False),
        sa.Column("rater", sa.Text, nullable=False),
        sa.Column("pair", sa.String(64), nullable=False),
        sa.Column("harder", sa.String(8), nullable=False),
        sa.Column("given_at", sa.Double, nullable=False),
        sa.Column("withdrawn", sa.Boolean, nullable=False),
        sa.Column("shown", sa.Text, nullable=False),
    )
