"""Observing, promoting, correcting and sharing skills. Their texts are scrubbed as they are parsed,
so on the client before they are sent, and again on the server."""

from datetime import datetime
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

from domain.access import the_organisation, the_project
from domain.gates.operations import Gate
from domain.inputs import Input, Limit, Locator, NumberCursor, about, line, rule
from domain.operations import Command, Page, Query, Route
from domain.projects.operations import ProjectLocator
from domain.roles import Capability, Rank
from domain.skills.files import SkillFile
from domain.skills.library import SKILL_TEXT, FeedbackKind, Rule, SkillStatus, Why
from domain.skills.scrubbing import scrub, scrub_source
from domain.tools.declaration import Tool

READ_SKILLS = Capability("skill.read", Rank.MEMBER)
WRITE_SKILLS = Capability("skill.write", Rank.MEMBER)
SHARE_SKILLS = Capability("skill.share", Rank.READER)

Title = Annotated[str, line(300)]
Prose = Annotated[str, rule("must have 1 to 20,000 characters", r"\S", 20_000)]
Source = Annotated[str, Meta(max_length=300)]
SkillLocator = Annotated[Locator, about("The skill's name or id")]


class _Scrubbed(Input, frozen=True):
    def __post_init__(self) -> None:
        for field in self.__struct_fields__:
            if field == "source":
                self.tidy(field, scrub_source(getattr(self, field)))
            elif field in ("title", "summary", "note", "excerpt"):
                self.tidy(field, scrub(getattr(self, field)).strip())


class Candidate(Struct):
    id: str
    ref: str
    title: str
    summary: str
    observations: int
    # How many more would promote it.
    needs: int
    first_seen: datetime
    last_seen: datetime


class Skill(Struct):
    id: str
    ref: str
    web_url: str
    name: str
    title: str
    status: SkillStatus
    promoted_because: Why
    observations: int
    first_seen: datetime
    promoted_at: datetime
    corrections: int
    confirmations: int
    confidence: float
    uses: int
    used_at: datetime | None
    shared_with: list[str]
    # The Markdown of its file.
    body: str


class Recorded(Struct):
    # A `repeat` is from a source that has been counted already.
    outcome: Literal["queued", "repeat", "promoted", "known"]
    candidate: Candidate | None
    skill: Skill | None


class PendingReview(Struct):
    id: str
    ref: str
    rule: Rule
    title: str
    excerpt: str
    source: str
    staged_at: datetime


class Drawing(Struct):
    ref: str
    dot: str
    svg: str


class SharedSkill(Struct):
    id: str
    ref: str
    name: str
    project: str
    shared_by: str
    description: str
    body: str


class Count(Struct):
    count: int


def _query(name: str, description: str, path: str, **more: Any) -> Any:
    return Query(
        name=f"skills.{name}",
        help=description,
        capability=READ_SKILLS,
        resource=the_organisation,
        routes=(Route("GET", path),),
        **more,
    )


def _command(name: str, description: str, path: str, **more: Any) -> Any:
    return Command(
        name=f"skills.{name}",
        help=description,
        capability=WRITE_SKILLS,
        resource=the_organisation,
        routes=(Route("POST", path),),
        seals=SKILL_TEXT,
        **more,
    )


class Observe(_Scrubbed, frozen=True):
    title: Annotated[Title, about("A few words that name the procedure")]
    summary: Annotated[Prose, about("Its steps, as they should be followed next time")]
    high_stakes: Annotated[bool, about("It must not go wrong even once: promote it now")] = False
    source: Annotated[Source, about("Where it was seen, such as a session. Each counts once")] = ""


OBSERVE: Command[Observe, Any, Recorded] = _command(
    "observe",
    "Report a noteworthy procedure. Three alike become a skill",
    "/skill-observations",
    input=Observe,
    output=Recorded,
    cli="observe",
    tool=Tool(("title", "summary", "high_stakes", "source"), name="record_observation"),
)


class Listing(Input, frozen=True):
    limit: Limit = 50
    cursor: NumberCursor | None = None


LIST_QUEUE: Query[Listing, Any, Page[Candidate]] = _query(
    "queue",
    "List the procedures that are yet to become skills, the nearest first",
    "/skill-candidates",
    input=Listing,
    output=Page[Candidate],
    cli="queue",
    tool=Tool(("limit", "cursor"), name="list_warmup_queue"),
)


class Promote(Input, frozen=True):
    candidate: Annotated[Locator, about("Its id in the warm-up queue")]
    observation: (
        Annotated[int, Meta(ge=1), about("Which to write it from (default: the last)")] | None
    ) = None


PROMOTE: Command[Promote, Any, Skill] = _command(
    "promote",
    "Make a skill of a candidate now",
    "/skill-candidates/{candidate}/promote",
    input=Promote,
    output=Skill,
    cli="skill promote",
    positionals=("candidate",),
    tool=Tool(("candidate",), name="promote_skill"),
)


class ListSkills(Listing, frozen=True):
    archived: Annotated[bool, about("List the archived ones instead")] = False


LIST_SKILLS: Query[ListSkills, Any, Page[Skill]] = _query(
    "list",
    "List your skills, with why each exists",
    "/skills",
    input=ListSkills,
    output=Page[Skill],
    cli="skills",
    tool=Tool(("archived", "limit", "cursor"), name="list_skills"),
)


class NameSkill(_Scrubbed, frozen=True):
    skill: SkillLocator


def _on_a_skill(verb: str, description: str, tool: str) -> Command[NameSkill, Any, Skill]:
    command: Command[NameSkill, Any, Skill] = _command(
        verb,
        description,
        f"/skills/{{skill}}/{verb}",
        input=NameSkill,
        output=Skill,
        cli=f"skill {verb}",
        positionals=("skill",),
        tool=Tool(("skill",), name=tool),
    )
    return command


MARK_USED = _on_a_skill("use", "Note that a skill was just followed", "mark_skill_used")
ARCHIVE = _on_a_skill("archive", "Take a skill out of use, and remove its file", "archive_skill")
RESTORE = _on_a_skill("restore", "Bring an archived skill back", "restore_skill")

SHOW_SKILL: Query[NameSkill, Any, Skill] = _query(
    "show",
    "Show a skill",
    "/skills/{skill}",
    input=NameSkill,
    output=Skill,
    cli="skill show",
    positionals=("skill",),
)

DRAW_SKILL: Query[NameSkill, Any, Drawing] = _query(
    "graph",
    "Draw what backs a skill, in Graphviz's DOT",
    "/skills/{skill}/graph",
    input=NameSkill,
    output=Drawing,
    cli="skill graph",
    positionals=("skill",),
    tool=Tool(("skill",), name="render_skill_graph", hides=("svg",)),
)


class GiveFeedback(NameSkill, frozen=True):
    kind: Annotated[FeedbackKind, about("A correction is added to the skill's file")]
    note: Annotated[str, Meta(max_length=5000), about("What to do instead, for a correction")] = ""


GIVE_FEEDBACK: Command[GiveFeedback, Any, Skill] = _command(
    "feedback",
    "Correct a skill, or confirm that it worked",
    "/skills/{skill}/feedback",
    input=GiveFeedback,
    output=Skill,
    cli="skill feedback",
    positionals=("skill", "kind", "note"),
    tool=Tool(("skill", "kind", "note"), name="record_skill_feedback"),
)


class Finding(_Scrubbed, frozen=True):
    rule: Rule
    title: Title
    excerpt: Prose


class Stage(_Scrubbed, frozen=True):
    source: Source
    findings: Annotated[list[Finding], Meta(max_length=100)]


STAGE: Command[Stage, Any, Count] = _command(
    "stage", "Hold what a session showed for review", "/skill-reviews", input=Stage, output=Count
)

LIST_REVIEWS: Query[Listing, Any, Page[PendingReview]] = _query(
    "reviews",
    "List what was noticed in past sessions. Observe what is worth keeping, and dismiss each",
    "/skill-reviews",
    input=Listing,
    output=Page[PendingReview],
    cli="skill pending",
    tool=Tool(("limit", "cursor"), name="list_pending_review"),
)


class NameReview(Input, frozen=True):
    review: Annotated[Locator, about("Its id among the pending reviews")]


DISMISS: Command[NameReview, Any, Count] = _command(
    "dismiss",
    "Take an item off the pending reviews, and count those that are left",
    "/skill-reviews/{review}/dismiss",
    input=NameReview,
    output=Count,
    cli="skill dismiss",
    positionals=("review",),
    tool=Tool(("review",), name="dismiss_pending_review"),
)


class Everything(Input, frozen=True):
    pass


class SkillFiles(Struct):
    # Tells this account's files from another's in one directory.
    owner: str
    items: list[SkillFile]


LIST_FILES: Query[Everything, Any, SkillFiles] = _query(
    "files",
    "Give the file of each skill that is yours or your projects'",
    "/skill-files",
    input=Everything,
    output=SkillFiles,
)

LIST_SHARED: Query[Everything, Any, Page[SharedSkill]] = _query(
    "shared",
    "List the skills that your projects share",
    "/shared-skills",
    input=Everything,
    output=Page[SharedSkill],
    cli="skill shared",
)


class Share(Input, frozen=True):
    skill: SkillLocator
    project: ProjectLocator


SHARE = Command(
    name="skills.share",
    help="Ask a project's maintainers to accept a skill as it is now",
    input=Share,
    output=Gate,
    capability=SHARE_SKILLS,
    resource=the_project,
    seals=SKILL_TEXT,
    routes=(Route("POST", "/projects/{project}/skills", 202),),
    cli="skill share",
    positionals=("skill",),
)

UNSHARE = Command(
    name="skills.unshare",
    help="Take a skill back from a project, and count those that it keeps",
    input=Share,
    output=Count,
    capability=SHARE_SKILLS,
    resource=the_project,
    routes=(Route("DELETE", "/projects/{project}/skills/{skill}"),),
    cli="skill unshare",
    positionals=("skill",),
)

# The eleven tools of `myelin skill mcp`.
TOOLS: tuple[Command[Any, Any, Any] | Query[Any, Any, Any], ...] = (
    *(OBSERVE, LIST_QUEUE, PROMOTE, LIST_SKILLS, GIVE_FEEDBACK, MARK_USED),
    *(LIST_REVIEWS, DISMISS, ARCHIVE, RESTORE, DRAW_SKILL),
)
