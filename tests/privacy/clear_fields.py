"""The strings that events hold unsealed, each judged not to be a person's free text."""

# Whatever struct they are in, fields of these names hold ids, refs, hashes or Myelin's own terms.
IDENTIFIERS = {
    *("id", "ids", "key", "keys", "keys_destroyed", "kind", "type", "status", "scope", "scopes"),
    *("person", "people", "author", "by", "members", "mentions", "assignees", "reviewer"),
    *("agent", "run", "gate", "credential", "approvers", "viewers", "audience", "binding"),
    *("project", "by_project", "repo", "room", "page", "parent", "thread", "review", "job"),
    *("item", "items", "labels", "milestone", "other", "part", "request", "ref", "by_ref"),
    *("commit", "base_commit", "onto", "old", "new", "stacked_on", "blob", "replaced"),
    *("tools", "lent", "capabilities", "grants", "algorithm", "fingerprint", "closes", "zone"),
    *("repo_ref", "source_ref", "lease", "runner", "blobs"),
}

# Names, which everyone shares and which a certificate lists as outside it.
_NAMES = {
    *("UserAdded.name", "AgentCreated.name", "AgentEdited.name", "Term.name", "Term.colour"),
    *("ProjectCreated.name", "ProjectCreated.prefix", "RoomCreated.name", "RoomChanged.name"),
    *("RepoCreated.name", "RepoRenamed.name", "Remote.url", "StatusSet.context"),
    *(
        "IssuesImported.numbers",
        "Calendar.holidays",
        "ReactionAdded.emoji",
        "ReactionRemoved.emoji",
    ),
}
# Names again, what a wedge in git declares, and Myelin's words for an outcome.
_CONNECTIONS = {
    *("ConnectionAdded.name", "ActionRequested.connection", "ActionRequested.name"),
    *("ActionRequested.envelope", "Counted.envelope", "Policy.connections", "Policy.pool"),
    *("Envelope.name", "Envelope.connection", "Envelope.action", "Envelope.amount"),
    *("ActionEnded.reason", "DeliveryTried.reason"),
    *("WebhookAdded.events", "DeliveryQueued.event_name"),
}
# What git holds as well: branches and paths.
_GIT = {
    *("PullOpened.head", "PullOpened.base", "PullRetargeted.base", "PullClosed.deleted_branch"),
    *("Listing.head", "Listing.base", "Rule.pattern", "Rule.checks", "RuleRemoved.pattern"),
    *("FileMarked.path", "Finding.path", "Place.path"),
}
_IDS = {
    *("IssueUpdated.added", "IssueUpdated.removed", "TermSet.before", "FileMarked.content"),
    *("GateOpened.context", "GateOpened.basis", "Cited.field"),
}
_AUTOMATIONS = {
    *("Trigger.event", "Trigger.subject_type", "Trigger.branch", "Fired.automation"),
    *("Occasion.event", "Occasion.subject", "Occasion.seen_through", "FiringClosed.reason"),
    *("HostedBegun.context", "BudgetReserved.model"),
}
_WHITE_SPACE = {"Block.gap", "PageCreated.tail", "PageUpdated.tail"}
_MYELINS_OR_A_SERVERS_WORDS = {
    *("GateClosed.reason", "RunEnded.reason", "MergeCancelled.reason", "Settled.reason"),
    *("Notified.reason", "Notified.detail", "Attempt.error", "ImportFinished.message"),
    *("Findings.error", "Difference.table", "InstallationRestored.snapshot", "Erased.events"),
    *("Statement.organisation", "Statement.outside", "Statement.unreached_backups"),
    "KeysDestroyed.unreached_backups",
}
# A workflow's file and a commit's message, and what CI made from them.
_WORKFLOWS = {
    *("Workflow.env", "Workflow.file", "Workflow.name", "Workflow.triggers", "Trigger.types"),
    *("Job.env", "Job.needs", "Job.outputs", "Job.permissions", "Step.env", "Step.inputs"),
    *("DispatchInput.default", "DispatchInput.description", "DispatchInput.name"),
    *("DispatchInput.options", "Cron.expression", "Data.value", "Filter.patterns", "Text.value"),
    *("Place.file", "Problem.message", "Schedule.file", "Plan.matrix", "Plan.name", "Plan.reason"),
    *("Origin.action", "Origin.actor", "Origin.before", "Origin.cron", "Origin.delegator"),
    *("Origin.head_branch", "Origin.message", "RunQueued.title", "Ending.workflow"),
    *("RunCancelled.workflow", "RunFailed.workflow", "RunResult.workflow", "RunSucceeded.workflow"),
    *("FindingsGiven.source", "FindingsGiven.findings", "CancelAsked.reason"),
    *("JobCancelAsked.reason", "JobStarted.runner_name", "JobStarted.token", "RunnerAdded.name"),
    *("SecretRemoved.name", "SecretSet.name"),
}
# What a job was given and what it reported, which a certificate lists as outside it.
_JOBS = {
    *("Origin.inputs", "Annotation.file", "Annotation.message", "Annotation.title"),
    *("Artifact.name", "ArtifactRemoved.name", "Entry.version", "JobFinished.outputs"),
    *("JobFinished.reason", "StepReport.name", "StepsReported.sandbox"),
}
# What a wedge's folder holds, and the names that it declares.
_WEDGES = {
    *(f"Definition.{name}" for name in ("name", "description", "instructions", "knowledge")),
    "Definition.script",
    *("Definition.files", "Definition.connections", "Definition.stages", "Definition.tasks"),
    *("TaskType.instructions", "TaskType.input", "TaskType.output", "WedgeInstalled.name"),
    *("WedgeInstalled.path", "WedgeInstalled.earlier_agents", "WedgeUninstalled.name"),
    *("TaskCreated.wedge", "TaskCreated.schedule", "ActionChanged.connection"),
    *("ActionChanged.envelope", "CaseOpened.wedge", "CaseOpened.stage", "CaseMoved.before"),
    *("CaseMoved.stage", "ScheduleAdded.wedge", "Fired.projects"),
}
_MYELINS_OR_A_SERVERS_WORDS |= {"TaskEnded.reason", "ScheduleRan.reason"}
REVIEWED = (
    _NAMES
    | _CONNECTIONS
    | _AUTOMATIONS
    | _GIT
    | _IDS
    | _WHITE_SPACE
    | _MYELINS_OR_A_SERVERS_WORDS
    | _WEDGES
    | _WORKFLOWS
    | _JOBS
)

# Commands whose long text goes into git, or comes out of a CI job.
TAKES_NO_PROSE = {"git.save_file", "git.delete_file", "git.apply_pr_suggestions", "runner.finish"}
# A secret is sealed under CI's own key.
TAKES_NO_PROSE |= {"ci.set_secret"}
