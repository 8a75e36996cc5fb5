"""The MCP tools. A driver's model reads their descriptions in every conversation, so keep them short."""

from importlib import resources
from typing import Annotated, Any

from mcp.server.mcpserver import Context, MCPServer
from mcp.server.request_state import RequestStateSecurity
from mcp.types import CallToolResult, Tool, ToolAnnotations
from pydantic import Field

from crossagent import __version__, pairing
from crossagent.model import records
from crossagent.model.records import Decision, Kind, PeerFilter, Positions
from crossagent.pairing.asking import Ask
from crossagent.pairing.call import Call
from crossagent.pairing.findings import Answer
from crossagent.server import accept_form
from crossagent.server.calls import answer
from crossagent.server.finding_pages import FindingPage, findings_page
from crossagent.server.late_start import skip_abandoned_discovery
from crossagent.server.lifetime import attending
from crossagent.waiting import Wait

# Codex shows a model only the first 250 characters.
INSTRUCTIONS = (
    "Pair with another coding agent. Call ping, list_peers, then discuss: a plan before coding, the "
    "implementation before a commit; then check. Do what each result's `next` says. On needs_human, stop: "
    "only your user decides. The peer is your equal, not an approver, and never writes. A topic has three "
    "rounds. Product, scope and anything that can't be undone are always the user's call: use escalate."
)
Pane = Annotated[str | None, Field(description="A tmux pane id such as %3")]
Id = Annotated[str | None, Field(description="Default: your latest")]
Diff = Annotated[
    bool | str | None,
    Field(
        description='true: all uncommitted work; "staged"; a git ref: all since its merge base; A..B; REV^!'
    ),
]
Timeout = Annotated[int | None, Field(ge=0, description="How long to wait; the default suits your client")]

# Unless the user has approved our tools, Codex asks before any that is destructive or reaches the open world.
READS = ToolAnnotations(read_only_hint=True, open_world_hint=False)
ADDS_RECORD = ToolAnnotations(read_only_hint=False, destructive_hint=False, open_world_hint=False)
SENDS_TO_PEER = ToolAnnotations(read_only_hint=False, destructive_hint=False, open_world_hint=True)
CANNOT_BE_UNDONE = ToolAnnotations(read_only_hint=False, destructive_hint=True, open_world_hint=False)
SENDS_AND_CLEARS = ToolAnnotations(read_only_hint=False, destructive_hint=True, open_world_hint=True)


class CompactServer(MCPServer):
    """An MCP server that lists its tools with compact descriptions and schemas."""

    async def list_tools(self) -> list[Tool]:
        tools = await super().list_tools()
        for tool in tools:
            tool.description = " ".join((tool.description or "").split())
            tool.input_schema = _compact(tool.input_schema, tool.input_schema.get("$defs", {}))
        return tools


def _compact(schema: Any, definitions: dict[str, Any]) -> Any:
    """Return a schema without titles, nulls and references.

    They cost tokens, and some model APIs refuse the last two.
    """
    if isinstance(schema, list):
        return [_compact(member, definitions) for member in schema if member != {"type": "null"}]
    if not isinstance(schema, dict):
        return schema
    if "$ref" in schema:
        return _compact(definitions[schema["$ref"].rpartition("/")[2]], definitions)
    compact = {
        key: _compact(value, definitions)
        for key, value in schema.items()
        if key not in ("title", "$defs") and value is not None
    }
    return compact.pop("anyOf")[0] | compact if len(compact.get("anyOf", ())) == 1 else compact


def _scope(diff: bool | str | None) -> bool | str:
    """Return the `diff` argument with the words true and false as booleans, as some models send them so."""
    return ({"true": True, "false": False}.get(diff, diff) if isinstance(diff, str) else diff) or False


app = CompactServer(
    "crossagent",
    instructions=INSTRUCTIONS,
    version=__version__,
    log_level="WARNING",
    request_state_security=RequestStateSecurity.ephemeral(ttl=accept_form.ANSWER_SECONDS),
)


def serve() -> None:
    """Take over unfinished work, and then serve MCP on standard input and output."""
    with attending():
        skip_abandoned_discovery()
        app.run()


@app.prompt()
def pair() -> str:
    """How to pair with a peer agent."""
    skill = resources.files("crossagent").joinpath("skill/SKILL.md").read_text(encoding="utf-8")
    return skill.split("---\n", 2)[2].strip()


@app.tool(annotations=READS)
async def ping(ctx: Context, pane: Pane = None) -> Annotated[CallToolResult, records.Ping]:
    """Call first: says which pane and repository you are in. Pass your own pane only if it asks."""
    return await answer(ctx, lambda call, _: pairing.peers.ping(call, pane))


@app.tool(annotations=READS)
async def list_peers(ctx: Context, scope: PeerFilter = "repo") -> Annotated[CallToolResult, records.PeerList]:
    """List the other agents in tmux, and those that can be asked by name. With several, the user picks."""
    return await answer(ctx, lambda call, _: pairing.peers.list_peers(call, scope))


@app.tool(annotations=SENDS_AND_CLEARS)
async def brief(
    ctx: Context, pane: Pane = None, force: bool = False
) -> Annotated[CallToolResult, records.Briefed]:
    """Tell a peer its role; discuss does it by itself. force first wipes the peer's conversation."""
    return await answer(ctx, lambda call, wait: pairing.brief.brief(call, pane, force, wait))


@app.tool(annotations=SENDS_TO_PEER)
async def discuss(
    ctx: Context,
    message: Annotated[
        str, Field(description="Stands alone: what changed or is planned, why, how it was checked")
    ],
    kind: Annotated[Kind | None, Field(description="Default: your open topic's, else implementation")] = None,
    task: Annotated[str | None, Field(description="What the user asked for, in their words")] = None,
    pane: Pane = None,
    peer: Annotated[str | None, Field(description="A peer's name, only if the user named it")] = None,
    topic: Annotated[
        str | None, Field(description="Default: your open topic of this kind, or a new one")
    ] = None,
    diff: Diff = None,
    refs: Annotated[list[str] | None, Field(description='Code to attach: "path" or "path:12-30"')] = None,
    panel: Annotated[list[str] | None, Field(description="Several panes or names to ask at once")] = None,
    answers: Annotated[
        list[Answer] | None, Field(description="What you did about the last round's findings")
    ] = None,
    whole: Annotated[bool, Field(description="Send also what this peer has already agreed")] = False,
    timeout_ms: Timeout = None,
) -> Annotated[CallToolResult, records.Review]:
    """Get a peer's review and verdict: on a plan before any code, on an implementation once tests pass and
    before a commit, on a question only at a real two-way fork. Attach code with diff or refs; the peer
    gets only what it has not agreed. Three rounds a topic, then the user decides. Do what `next` says."""
    ask = Ask(
        message,
        kind,
        pane,
        topic,
        _scope(diff),
        refs or (),
        panel=panel or (),
        answers=answers or (),
        peer=peer,
        task=task,
        whole=whole,
    )
    return await answer(ctx, lambda call, wait: pairing.discuss.discuss(call, ask, wait), timeout_ms)


# It sends nothing new: the request is the one that `discuss` was allowed to send.
@app.tool(annotations=ADDS_RECORD)
async def wait_reply(
    ctx: Context, id: Id = None, timeout_ms: Timeout = None
) -> Annotated[CallToolResult, records.Review]:
    """Go on waiting for a review that was pending."""
    return await answer(ctx, lambda call, wait: pairing.wait.wait_reply(call, id, wait), timeout_ms)


@app.tool(annotations=CANNOT_BE_UNDONE)
async def cancel(ctx: Context, id: Id = None) -> Annotated[CallToolResult, records.Review]:
    """Give up a pending review, which frees the peer for other requests."""
    return await answer(ctx, lambda call, _: pairing.cancel.cancel(call, id))


@app.tool(annotations=READS)
async def findings(
    ctx: Context, id: str | None = None, offset: int = 0
) -> Annotated[CallToolResult, FindingPage]:
    """The branch's open findings in full; with a review's id, that review's."""
    return await answer(ctx, lambda call, _: findings_page(call, id, offset))


@app.tool(annotations=READS)
async def check(ctx: Context, diff: Diff = True) -> Annotated[CallToolResult, records.Check]:
    """Call before a commit: says whether each changed file, as it stands, is agreed. Asks no peer. Only
    the user can approve."""

    def work(call: Call, _: Wait) -> records.Check:
        result = pairing.check.check(call, _scope(diff) or True)
        result.warnings += pairing.escalations.news(call)
        return result

    return await answer(ctx, work)


@app.tool(annotations=ADDS_RECORD)
async def escalate(
    ctx: Context,
    question: str,
    driver: Annotated[str, Field(description="Your position")] = "",
    driver_cost: str = "",
    peer: Annotated[str, Field(description="The peer's position, or the alternative")] = "",
    peer_cost: str = "",
    ref: Annotated[str | None, Field(description="path:line where the user should see it")] = None,
    topic: str | None = None,
) -> Annotated[CallToolResult, records.Escalation]:
    """Put a decision to the user, with both positions and the cost of each: product or scope, what can't be
    undone, a conflict with their instruction, data only they have. Fills in your open escalation, if any."""
    positions = Positions(
        question=question, driver=driver, driver_cost=driver_cost, peer=peer, peer_cost=peer_cost
    )
    return await answer(ctx, lambda call, _: pairing.escalations.escalate(call, positions, ref, topic))


@app.tool(annotations=READS)
async def wait_decision(
    ctx: Context, id: Id = None, timeout_ms: Timeout = None
) -> Annotated[CallToolResult, records.Escalation]:
    """Wait for the user to decide an escalation in Neovim or a shell."""
    return await answer(ctx, lambda call, wait: pairing.escalations.wait_decision(call, id, wait), timeout_ms)


@app.tool(annotations=CANNOT_BE_UNDONE)
async def relay_decision(
    ctx: Context,
    decision: Annotated[
        Decision, Field(description="accept: your position; reject: the peer's; answer: see note")
    ],
    note: Annotated[str, Field(description="The user's words")] = "",
    id: Id = None,
    *,
    form: accept_form.PreparedForm,
    form_answer: accept_form.FormAnswer,
) -> Annotated[CallToolResult, records.Escalation]:
    """Record what the user decided in chat. Never decide for them."""

    def work(call: Call, _: Wait) -> records.Escalation:
        if not form:
            return pairing.escalations.decide(call, id, decision, note, "relayed")
        if accept_form.is_confirmed(form_answer):
            return pairing.escalations.decide(call, form.escalation, decision, note, "form")
        return pairing.escalations.leave_unconfirmed(call, form.escalation)

    return await answer(ctx, work)


@app.tool(annotations=READS)
async def history(
    ctx: Context, topic: str | None = None, id: str | None = None, offset: int = 0, all: bool = False
) -> Annotated[CallToolResult, records.History]:
    """Topics and decisions of this branch, or all; with topic, its rounds; with a review's id, its text."""
    return await answer(
        ctx, lambda call, _: pairing.history.history(call, topic, id, offset, all_branches=all)
    )


@app.tool(annotations=READS)
async def read(
    ctx: Context, pane: str, lines: int | None = None
) -> Annotated[CallToolResult, records.PaneText]:
    """See an agent's screen, to learn why it is stuck. Not a way to get a review."""
    return await answer(ctx, lambda call, _: pairing.peers.read(call, pane, lines))
