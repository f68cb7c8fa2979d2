"""Arguments and options that several commands share."""

from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from awbflow.domain.sites import DEFAULT_SITE
from awbflow_admin.actor import shell_quote

_LIST_HELP = "The list of live AWBs: a spreadsheet or CSV file."

# Typer does not check that these can be read: the command says in its own words why one cannot.
path_argument = partial(Argument, readable=False)
file_option = partial(Option, metavar="FILE", readable=False)

version_option = partial(Option, min=1, max=10**9, metavar="VERSION")
from_option, to_option = partial(Option, "--from", metavar="TIME"), partial(Option, "--to", metavar="TIME")

Paths = Annotated[list[Path], path_argument(metavar="PATH", help="Files, or folders of files.")]
OptionalPaths = Annotated[
    list[Path] | None,
    path_argument(metavar="PATH", help="Files, or folders of files. Without any, it finishes what waits."),
]
Awbs = Annotated[Path, file_option(metavar="LIST", help=_LIST_HELP)]
OptionalAwbs = Annotated[Path | None, file_option("--awbs", metavar="LIST", help=_LIST_HELP)]
Column = Annotated[str | None, Option(help="The list's column of AWBs or houses, by header or letter.")]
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
OfSubmission = Annotated[str | None, Option(metavar="ID", help="A submission's id, or its file's name.")]
OfShipment = Annotated[str | None, Option(metavar="AWB", help="All paperwork that is filed under this number.")]
WholeSite = Annotated[bool, Option("--whole-site", help="All that the site has.")]
By = Annotated[str | None, Option(metavar="NAME", help="Who you are, for the record. Default: your login.")]
PolicyFile = Annotated[Path | None, file_option("--policy", help="A policy, as awbflow policy show prints it.")]
Host = Annotated[str | None, Option(help="The address to listen on. Default: AWBFLOW_HOST, or 127.0.0.1.")]
Port = Annotated[int | None, Option(min=1, max=65535, help="The port to listen on. Default: AWBFLOW_PORT, or 8080.")]
CaFile = Annotated[
    str | None, Option("--ca-file", metavar="PEM", help='Your own certificate authority, or "" for the system\'s.')
]
AllowHttp = Annotated[bool | None, Option("--allow-http/--no-allow-http", help="Call it over a network without TLS.")]
Formats = Annotated[
    list[str] | None,
    Option(
        "--format",
        metavar="NAME",
        help="fedex, fedex-ground, iata, dhl, ups, or a pattern such as SZX#######. Default: the list's.",
    ),
]
Captions = Annotated[
    list[str] | None,
    Option(
        "--caption", metavar="WORDS", help="Words that announce a number, beside the built-in ones. Give each wanted."
    ),
]


def listed_by(group: str, metavar: str = "ID") -> object:
    """An argument that names a row of that group's `list`."""
    return Argument(metavar=metavar, help=f"As awbflow {group} list shows it.")


def minutes_option(words: str, *names: str) -> object:
    return Option(*names, min=0, max=100_000, metavar="N", help=words)


def secret_option(what: str) -> object:
    return Option(metavar="REF", help=f"Where {what} is kept: file:PATH or env:VARIABLE.")


def site_options(site: str, out: Path | None) -> str:
    """The options that a suggested command needs to reach this site."""
    return (f" --site {site}" if site != DEFAULT_SITE else "") + (f" --out {shell_quote(out)}" if out else "")
