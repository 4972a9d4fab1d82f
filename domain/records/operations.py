from datetime import datetime
from typing import Annotated, Any

from msgspec import Meta, Struct, field

from domain.access import the_project
from domain.inputs import Input, NumberCursor, SmallLimit, about, line
from domain.operations import Command, Page, Query, Route
from domain.projects.operations import ProjectLocator
from domain.records.model import RECORD_TEXT
from domain.refs import Handle
from domain.roles import Capability, Rank
from domain.tools.declaration import Tool

# For cases too.
READ_RECORDS = Capability("record.read", Rank.READER)
WRITE_RECORDS = Capability("record.write", Rank.WRITER)

_COLLECTION = "/projects/{project}/records/{collection}"


class DataRecord(Struct):
    id: str
    ref: str
    collection: str
    key: str
    data: dict[str, Any]
    version: int
    updated_by: str
    updated_at: datetime


class Collection(Struct):
    name: str
    records: int


class ListCollections(Input, frozen=True):
    project: ProjectLocator


class NameCollection(ListCollections, frozen=True):
    collection: Handle


class NameRecord(NameCollection, frozen=True):
    key: Annotated[str, line(300), about("Unique in its collection")]


class UpsertRecord(NameRecord, frozen=True):
    data: Annotated[dict[str, Any], about("All its fields, as a JSON object")]
    if_version: (
        Annotated[int, Meta(ge=0), about("Refuse unless it has this version; 0 for none")] | None
    ) = None


class QueryRecords(NameCollection, frozen=True):
    where: Annotated[
        list[Annotated[str, Meta(max_length=400)]],
        Meta(max_length=20),
        about("Such as status=open or total>=100. All must hold"),
    ] = field(default_factory=list)
    limit: SmallLimit = 30
    cursor: NumberCursor | None = None


UPSERT_RECORD = Command(
    name="records.upsert",
    help="Create a record, or replace the one that has this key",
    input=UpsertRecord,
    output=DataRecord,
    capability=WRITE_RECORDS,
    resource=the_project,
    seals=RECORD_TEXT,
    routes=(Route("PUT", f"{_COLLECTION}/{{key}}"),),
    cli="record upsert",
    positionals=("collection", "key"),
    tool=Tool(("project", "collection", "key", "data", "if_version")),
)

GET_RECORD = Query(
    name="records.get",
    help="Show the record that has a key",
    input=NameRecord,
    output=DataRecord,
    capability=READ_RECORDS,
    resource=the_project,
    routes=(Route("GET", f"{_COLLECTION}/{{key}}"),),
    cli="record get",
    positionals=("collection", "key"),
    tool=Tool(("project", "collection", "key")),
)

DELETE_RECORD = Command(
    name="records.delete",
    help="Delete a record",
    input=NameRecord,
    output=DataRecord,
    capability=WRITE_RECORDS,
    resource=the_project,
    seals=RECORD_TEXT,
    routes=(Route("DELETE", f"{_COLLECTION}/{{key}}"),),
    cli="record delete",
    positionals=("collection", "key"),
)

QUERY_RECORDS = Query(
    name="records.query",
    help="Find a collection's records, newest first. A short page may still have a next one",
    input=QueryRecords,
    output=Page[DataRecord],
    capability=READ_RECORDS,
    resource=the_project,
    routes=(Route("GET", _COLLECTION),),
    cli="record query",
    positionals=("collection",),
    tool=Tool(("project", "collection", "where", "limit", "cursor")),
)

LIST_COLLECTIONS = Query(
    name="records.collections",
    help="List a project's collections of records",
    input=ListCollections,
    output=Page[Collection],
    capability=READ_RECORDS,
    resource=the_project,
    routes=(Route("GET", "/projects/{project}/records"),),
    cli="record collections",
)
