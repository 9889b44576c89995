"""`approve`, `credential` and `token`."""

import sys
from typing import TYPE_CHECKING

import click

from customtools_mcp.cli import options
from customtools_mcp.cli.printing import confirm, has_terminal, tell
from customtools_mcp.failures import Refusal
from customtools_mcp.state.folders import Folders
from customtools_mcp.state.host import Host

if TYPE_CHECKING:
    from customtools_mcp.state.approvals import Answer, Request


@click.command(epilog="\b\nExample:\n  customtools-mcp approve 3f9a61c07be2\n")
@click.argument("request_id", metavar="[ID]", required=False)
@options.ignored_config
def approve(request_id: str | None) -> None:
    """Answer a question that a client could not put to you.

    Without ID, go through all that are waiting. After a yes to a run, the next identical call within ten
    minutes runs, once. A yes to a host, or to a missing sandbox, is stored for the workspace.
    """
    from customtools_mcp.definitions.versions import accept
    from customtools_mcp.state import allowances, trusted_edits
    from customtools_mcp.state.accepted import Accepted
    from customtools_mcp.state.approvals import open_requests, settle

    if not has_terminal():
        raise Refusal("approval needs a person at a terminal, and stdin is not one")
    folders = Folders.current()
    requests = [request for request in open_requests(folders) if request_id in (None, request.id)]
    if request_id and not requests:
        raise Refusal(f"no request {request_id} is waiting; one expires after ten minutes")
    if not requests:
        tell("Nothing is waiting for approval.")
    answers = []
    for request in requests:
        answer = _ask(request)
        answers.append(answer.approved)
        settle(request, folders, approved=answer.approved)
        if answer.approved:
            accept(request.versions, Accepted(folders))
            for allowance in request.allowances:
                allowances.keep(allowance, folders)
        if answer.trusts_edits and request.editable_file:
            trusted_edits.grant(request.editable_file, folders)
        tell("Approved: have the call made again." if answer.approved else "Not approved.")
    raise SystemExit(0 if all(answers) else 1)


def _ask(request: "Request") -> "Answer":
    from customtools_mcp.state.approvals import Answer
    from customtools_mcp.state.trusted_edits import BOX_HELP, BOX_TITLE

    facts = f"[{request.id}] {request.facts}"
    if not request.editable_file:
        return Answer(confirm(facts, f"{request.label}?"))
    tell(f"{facts}\nh: {BOX_TITLE}. {BOX_HELP}")
    choices = click.Choice(["y", "yes", "n", "no", "h"], case_sensitive=False)
    question = f"{request.label}? [y/N/h]"
    reply = click.prompt(question, "n", type=choices, show_choices=False, show_default=False, err=True)
    return Answer(reply not in ("n", "no"), reply == "h")


@click.group(epilog="\b\nExample:\n  customtools-mcp credential set GITHUB_TOKEN\n")
def credential() -> None:
    """Keep a secret in the system keyring, or delete it."""


@credential.command("set")
@click.argument("ref")
def set_credential(ref: str) -> None:
    """Store the value of REF. It is asked for, or read from stdin, and never taken as an argument."""
    from customtools_mcp.state.credentials import store_in_keyring

    if has_terminal():
        value = click.prompt(f"Value of {ref}", hide_input=True, err=True)
    else:
        value = sys.stdin.buffer.read().decode("utf-8-sig", "replace").rstrip("\r\n")
    if not value:
        raise Refusal("the value is empty; nothing was stored")
    store_in_keyring(ref, value)
    tell(f"Stored {ref} in the system keyring")


@credential.command("delete")
@click.argument("ref")
def delete_credential(ref: str) -> None:
    """Remove REF from the keyring."""
    from customtools_mcp.state.credentials import delete_from_keyring

    delete_from_keyring(ref)
    tell(f"Deleted {ref} from the system keyring")


@click.command(epilog='\b\nExample:\n  curl -H "Authorization: Bearer $(customtools-mcp token)" …\n')
def token() -> None:
    """Print the bearer token that `serve --http` asks for."""
    from customtools_mcp.state.token import bearer_token

    click.echo(bearer_token(Host.current()))
