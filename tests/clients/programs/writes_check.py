"""pandas and SQLAlchemy, as they write."""

from __future__ import annotations

from harness import PORT, check, run, same, skip

try:
    import pandas as pd
    import sqlalchemy as sa
    from sqlalchemy.dialects.postgresql import insert

    engine = sa.create_engine(f"postgresql+psycopg://pail@127.0.0.1:{PORT}/pail", poolclass=sa.pool.NullPool)
except ImportError:
    skip("set CLIENTS_PYTHON to a Python with SQLAlchemy 2, pandas and psycopg 3")

metadata = sa.MetaData()
authors = sa.Table(
    "authors", metadata,
    sa.Column("id", sa.Integer, primary_key=True),
    sa.Column("name", sa.String(20), nullable=False, unique=True),
    sa.Column("mood", sa.Enum("sad", "glad", name="mood"), index=True),
)
books = sa.Table(
    "books", metadata,
    sa.Column("id", sa.BigInteger, sa.Identity(start=10), primary_key=True),
    sa.Column("author", sa.ForeignKey("authors.id", ondelete="CASCADE")),
    sa.Column("number", sa.Integer, sa.Sequence("book_numbers", increment=5)),
    sa.Column("pages", sa.Integer),
    sa.Column("sheets", sa.Integer, sa.Computed("pages / 2")),
    sa.CheckConstraint("pages > 0", name="some_pages"),
)


@check("to_sql with its defaults, then replacing and appending")
def _() -> None:
    frame = pd.DataFrame({"n": [1, 2], "word": ["a", None], "at": pd.to_datetime(["2026-01-02", "2026-03-04"])})
    frame.to_sql("frame", engine)
    frame.to_sql("frame", engine, if_exists="replace")
    frame.to_sql("frame", engine, if_exists="append")
    same(pd.read_sql_table("frame", engine, index_col="index").sort_index()["n"].tolist(), [1, 1, 2, 2])
    same([(i["name"], i["column_names"]) for i in sa.inspect(engine).get_indexes("frame")], [("ix_frame_index", ["index"])])


@check("create_all, twice")
def _() -> None:
    metadata.create_all(engine)
    metadata.create_all(engine)


@check("reflection of keys, checks, indexes and generated columns")
def _() -> None:
    inspector = sa.inspect(engine)
    same(inspector.get_pk_constraint("authors")["constrained_columns"], ["id"])
    same([u["column_names"] for u in inspector.get_unique_constraints("authors")], [["name"]])
    same([(k["referred_table"], k["options"]) for k in inspector.get_foreign_keys("books")], [("authors", {"ondelete": "CASCADE"})])
    same([(c["name"], c["sqltext"]) for c in inspector.get_check_constraints("books")], [("some_pages", "pages > 0")])
    columns = {c["name"]: c for c in inspector.get_columns("books")}
    same((columns["id"]["identity"]["start"], columns["sheets"]["computed"]["sqltext"]), (10, "pages / 2"))
    same(sorted(inspector.get_sequence_names()), ["authors_id_seq", "book_numbers", "books_id_seq"])


@check("inserts return their keys in order, and an upsert updates")
def _() -> None:
    with engine.begin() as db:
        ids = db.scalars(authors.insert().returning(authors.c.id, sort_by_parameter_order=True), [{"name": "ann"}, {"name": "bo"}]).all()
        same(ids, [1, 2])
        same(db.execute(books.insert().values(author=2, pages=9).returning(books)).one(), (10, 2, 1, 9, 4))
        put = insert(authors).values(name="ann", mood="glad")
        db.execute(put.on_conflict_do_update(index_elements=["name"], set_={"mood": put.excluded.mood}))
        db.execute(authors.delete().where(authors.c.id == 2))
        same((db.execute(authors.select()).all(), db.execute(books.select()).all()), ([(1, "ann", "glad")], []))


@check("a violation names its constraint")
def _() -> None:
    try:
        with engine.begin() as db:
            db.execute(authors.insert().values(name="ann"))
    except sa.exc.IntegrityError as error:
        same((error.orig.diag.table_name, error.orig.diag.constraint_name), ("authors", "authors_name_key"))
    else:
        raise AssertionError("the second ann was stored")


@check("drop_all")
def _() -> None:
    metadata.drop_all(engine)
    same(sa.inspect(engine).get_sequence_names(), [])


run()
