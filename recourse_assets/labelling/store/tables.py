"""The current schema. A change here needs a file in migrations/ and a new VERSION.

Names carry a prefix, so the store can share a database with Dagster. Money is in billionths of
a dollar, so that sums are exact, and times are seconds since 1970 on the database's clock.
"""

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    Double,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    String,
    Table,
    Text,
)

VERSION = "0003"
VERSION_TABLE = "recourse_schema_version"

# The states of a request: its worst case is reserved, its reply is stored, or no reply came.
OPEN, ANSWERED, LOST = "open", "answered", "lost"

metadata = MetaData()

documents = Table(
    "recourse_documents",
    metadata,
    Column("key", Text, primary_key=True),
    Column("edition", Integer, primary_key=True),
    Column("text", Text, nullable=False),
    Column("stored_at", Double, nullable=False),
)

accounts = Table(
    "recourse_accounts",
    metadata,
    Column("name", Text, primary_key=True),
    Column("billed", BigInteger, nullable=False),  # the running sum over its answered requests
)

leases = Table(
    "recourse_leases",
    metadata,
    Column("holder", String(32), primary_key=True),
    Column("expires_at", Double, nullable=False),
)

requests = Table(
    "recourse_requests",
    metadata,
    Column("id", String(32), primary_key=True),
    Column("account", Text, nullable=False),
    Column("model", Text, nullable=False),
    Column("holder", String(32), nullable=False),
    Column("state", String(8), nullable=False),
    Column("nanodollars", BigInteger, nullable=False),
    Column("settled_at", Double),
    Column("input_tokens", Integer),
    Column("output_tokens", Integer),
    Column("provider_id", Text),
    Column("body", LargeBinary),
    Column("max_tokens", Integer),
    Index("recourse_requests_by_state", "state", "account"),
)

questions = Table(
    "recourse_questions",
    metadata,
    Column("key", String(64), primary_key=True),
    Column("request", String(32), primary_key=True),
    Column("slot", Integer, nullable=False),
)

batches = Table(
    "recourse_batches",
    metadata,
    Column("holder", String(32), primary_key=True),
    Column("provider_id", Text),
    Column("size", Integer, nullable=False),
    Column("input_price", Double, nullable=False),
    Column("output_price", Double, nullable=False),
    Column("created_at", Double, nullable=False),
)

ratings = Table(
    "recourse_ratings",
    metadata,
    Column("id", String(32), primary_key=True),
    Column("dataset", Text, nullable=False),
    Column("labeller", Text, nullable=False),
    Column("rater", Text, nullable=False),
    Column("pair", String(64), nullable=False),
    Column("harder", String(8), nullable=False),
    Column("given_at", Double, nullable=False),
    Column("withdrawn", Boolean, nullable=False),
    Column("shown", Text, nullable=False),
)
