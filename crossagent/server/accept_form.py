"""The form in which the person at the driver's window confirms a relayed accept of code.

The SDK fills a tool's `Resolve` parameters before the tool runs, and asks the client in the way that its
protocol needs. It may run these functions several times for one call, so they decide nothing.
"""

import textwrap
from typing import Annotated, NamedTuple

from mcp.server.mcpserver import AcceptedElicitation, Context, Elicit, ElicitationResult, Resolve
from mcp.server.mcpserver.exceptions import ToolError
from pydantic import BaseModel, ConfigDict, Field

from crossagent import pairing
from crossagent.errors import CrossagentError
from crossagent.model.positions import NOT_STATED
from crossagent.model.records import Decision, Escalation
from crossagent.model.text import shortened
from crossagent.server.calls import call_of

ANSWER_SECONDS = 7 * 24 * 3600  # how long a form may stay open; the SDK's default is ten minutes
NO = "No, decide nothing"
YES = "Yes, accept the code"
_WIDTH = 72  # Claude Code cuts off a line that is wider than its window
_MAX_FILES = 5
_MAX_QUOTE = 130


# "No" is both first and the default, since some clients preselect one of those and Enter takes it.
# The type is any text, since a client may let the person type an answer of their own.
class Confirmation(BaseModel):
    model_config = ConfigDict(defer_build=True)

    accept: str = Field(
        NO,
        title="Let this code be committed?",
        description="If not, you can answer the question in chat.",
        json_schema_extra={"enum": [NO, YES]},
    )


class AcceptForm(NamedTuple):
    """The id of the escalation whose accept is to be confirmed, and the text that the person is shown."""

    escalation: str
    message: str


def prepare_form(ctx: Context, decision: Decision, note: str, id: str | None) -> AcceptForm | None:
    """Return the form for this `relay_decision`, or None if it accepts no code or the client has no forms."""
    if decision != "accept" or not _has_forms(ctx):
        return None
    try:
        call = call_of(ctx)
        escalation = pairing.escalations.accept_to_confirm(call, id)
        note = call.short_text(note, "note")
    except CrossagentError as error:
        raise ToolError(shortened(str(error), 3000)) from error
    if not escalation:
        return None
    # Our own sentence comes first, as Claude Code shows only three lines of a long message.
    effect = pairing.stakes.effect_of_accept(escalation, _MAX_FILES)
    paragraphs = [call.say(effect), *_quotes(escalation, note)]
    lines = [
        line for paragraph in paragraphs for line in textwrap.wrap(paragraph, _WIDTH, break_on_hyphens=False)
    ]
    return AcceptForm(escalation.id, "\n".join(lines))


PreparedForm = Annotated[AcceptForm | None, Resolve(prepare_form)]


def show_form(form: PreparedForm) -> Elicit[Confirmation] | None:
    """Have the client show the form, if there is one."""
    return Elicit(form.message, Confirmation) if form else None


FormAnswer = Annotated[ElicitationResult[Confirmation], Resolve(show_form)]


def is_confirmed(answer: ElicitationResult[Confirmation]) -> bool:
    """Return whether the person chose yes. A client with nobody at it declines or cancels by itself."""
    return isinstance(answer, AcceptedElicitation) and answer.data.accept == YES


def _has_forms(ctx: Context) -> bool:
    """Return whether the client declares forms. Before there were two modes, an empty object meant forms."""
    elicitation = ctx.client_capabilities.elicitation if ctx.client_capabilities else None
    return elicitation is not None and (elicitation.form is not None or elicitation.url is None)


def _quotes(escalation: Escalation, note: str) -> list[str]:
    """Return a line each for the question, the stated positions, and the words that the agent relays."""
    texts = {
        "Question": escalation.question,
        "Driver": escalation.driver,
        "Peer": escalation.peer,
        "Your words": note,
    }
    return [
        f"{label}: {shortened(text, _MAX_QUOTE)}"
        for label, text in texts.items()
        if text not in ("", NOT_STATED)
    ]
