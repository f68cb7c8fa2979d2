"""Arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from awbflow.domain.sites import DEFAULT_SITE
from awbflow_admin.actor import shell_quote

_LIST_HELP = "The list of live AWBs: a spreadsheet or CSV file."

Paths = Annotated[list[Path], Argument(metavar="PATH", help="Files, or folders of files.", readable=False)]
OptionalPaths = Annotated[
    list[Path] | None,
    Argument(metavar="PATH", help="Files, or folders of files. Without any, it finishes what waits.", readable=False),
]
Awbs = Annotated[Path, Option(metavar="LIST", help=_LIST_HELP, readable=False)]
OptionalAwbs = Annotated[Path | None, Option("--awbs", metavar="LIST", help=_LIST_HELP, readable=False)]
Column = Annotated[str | None, Option(help="The list's AWB column, by header or letter, if several could be.")]
RequiredOut = Annotated[Path, Option("--out", metavar="DIR", help="The folder for batches, results and all state.")]
OutDir = Annotated[
    Path | None,
    Option("--out", metavar="DIR", help="The folder of awbflow run or serve. Without it, the cluster."),
]
SiteName = Annotated[str, Option("--site", metavar="NAME", help="The site.")]
AnySite = Annotated[str | None, Option("--site", metavar="NAME", help="Only this site. Default: every site.")]
Limit = Annotated[int, Option(min=1, max=100_000, help="The most to list.")]
AsJson = Annotated[bool, Option("--json", help="Print JSON, a line for each.")]
AsOneJson = Annotated[bool, Option("--json", help="Print one JSON object, and nothing else.")]
Submission = Annotated[str, Argument(metavar="SUBMISSION", help="A submission's id, or its file's name.")]
By = Annotated[str | None, Option(metavar="NAME", help="Who you are, for the record. Default: your login.")]
PolicyFile = Annotated[
    Path | None, Option("--policy", metavar="FILE", help="A policy, as awbflow policy show prints it.", readable=False)
]
Host = Annotated[str | None, Option(help="The address to listen on. Default: AWBFLOW_HOST, or 127.0.0.1.")]
Port = Annotated[int | None, Option(min=1, max=65535, help="The port to listen on. Default: AWBFLOW_PORT, or 8080.")]
CaFile = Annotated[
    str | None, Option("--ca-file", metavar="PEM", help='Your own certificate authority, or "" for the system\'s.')
]
AllowHttp = Annotated[bool | None, Option("--allow-http/--no-allow-http", help="Call it over a network without TLS.")]
Formats = Annotated[
    list[str] | None,
    Option(
        "--format", metavar="NAME", help="A number format: fedex (the default), iata, dhl or ups. Give each wanted."
    ),
]
Captions = Annotated[
    list[str] | None,
    Option(
        "--caption", metavar="WORDS", help="Words that announce a number, beside the built-in ones. Give each wanted."
    ),
]


def secret_option(what: str) -> object:
    return Option(metavar="REF", help=f"Where {what} is kept: file:PATH or env:VARIABLE.")


def site_options(site: str, out: Path | None) -> str:
    """The options that a suggested command needs to reach this site."""
    return (f" --site {site}" if site != DEFAULT_SITE else "") + (f" --out {shell_quote(out)}" if out else "")
