"""Frozen documents, the ledger, claims, replies and batches."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "recourse_documents",
        sa.Column("key", sa.Text, primary_key=True),
        sa.Column("edition", sa.Integer, primary_key=True),
        sa.Column("text", sa.Text, nullable=False),
        sa.Column("stored_at", sa.Double, nullable=False),
    )
    op.create_table(
        "recourse_accounts",
        sa.Column("name", sa.Text, primary_key=True),
        sa.Column("billed", sa.BigInteger, nullable=False),
    )
    op.create_table(
        "recourse_leases",
        sa.Column("holder", sa.String(32), primary_key=True),
        sa.Column("expires_at", sa.Double, nullable=False),
    )
    op.create_table(
        "recourse_requests",
        sa.Column("id", sa.String(32), primary_key=True),
        sa.Column("account", sa.Text, nullable=False),
        sa.Column("model", sa.Text, nullable=False),
        sa.Column("holder", sa.String(32), nullable=False),
        sa.Column("state", sa.String(8), nullable=False),
        sa.Column("nanodollars", sa.BigInteger, nullable=False),
        sa.Column("settled_at", sa.Double),
        sa.Column("input_tokens", sa.Integer),
        sa.Column("output_tokens", sa.Integer),
        sa.Column("provider_id", sa.Text),
        sa.Column("body", sa.LargeBinary),
    )
    op.create_index("recourse_requests_by_state", "recourse_requests", ["state", "account"])
    op.create_table(
        "recourse_questions",
        sa.Column("key", sa.String(64), primary_key=True),
        sa.Column("request", sa.String(32), primary_key=True),
        sa.Column("slot", sa.Integer, nullable=False),
    )
    op.create_table(
        "recourse_batches",
        sa.Column("holder", sa.String(32), primary_key=True),
        sa.Column("provider_id", sa.Text),
        sa.Column("size", sa.Integer, nullable=False),
        sa.Column("input_price", sa.Double, nullable=False),
        sa.Column("output_price", sa.Double, nullable=False),
        sa.Column("created_at", sa.Double, nullable=False),
    )
