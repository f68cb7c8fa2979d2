"""`awbflow tagging`: set, switch and check a site's language model."""

from functools import partial
from pathlib import Path
from typing import Annotated

import typer
from msgspec import structs

from awbflow.domain.errors import Refused
from awbflow.domain.paperless import Part
from awbflow.domain.sites import DEFAULT_SITE, Site
from awbflow.domain.tagging import Api, Tagging, Window
from awbflow.domain.topology import Enrichment
from awbflow.enrichment import jobs, taggings
from awbflow.operations import backlogs
from awbflow.sites import store as sites
from awbflow_admin import deployment
from awbflow_admin.site_edits import full_path, parse_parts, token_reference, with_given
from awbflow_cli.options import AllowHttp, CaFile, OutDir, SiteName, secret_option, site_options
from awbflow_cli.output.tables import print_fields

app = typer.Typer(name="tagging", help="Have a language model name each document's type, correspondent and tags.")

_EACH = 'Give each, or "" for none.'
_MOST_FAILURES_SHOWN = 10
_SAMPLE = "COMMERCIAL INVOICE\nExample Orchards Ltd\nNo. 1042\n40 cartons of fresh cherries, keep chilled\nUSD 1,280"


@app.command("set")
def set_tagging(
    url: Annotated[
        str | None, typer.Argument(metavar="[URL]", help="Such as http://localhost:11434, or https://HOST/v1.")
    ] = None,
    model: Annotated[str | None, typer.Option(metavar="NAME", help="The model, as that server calls it.")] = None,
    api: Annotated[
        Api | None, typer.Option(case_sensitive=False, help="Default: openai if the URL has /v1, or else ollama.")
    ] = None,
    token: Annotated[str | None, secret_option('its API key ("" for none)')] = None,
    window: Annotated[
        str | None, typer.Option(metavar="FROM-TO", help='When it may run, such as 22:00-06:00, or "" for all day.')
    ] = None,
    max_characters: Annotated[
        int | None, typer.Option(min=250, max=1_000_000, help="Of a document's text. Default: 8000.")
    ] = None,
    context_tokens: Annotated[
        int | None, typer.Option(min=1024, max=2**21, help="The context that Ollama is asked for. Default: 8192.")
    ] = None,
    max_tags: Annotated[int | None, typer.Option(min=1, max=20, help="For one document. Default: 5.")] = None,
    tag: Annotated[list[str] | None, typer.Option(metavar="NAME", help=f"A tag to offer. {_EACH}")] = None,
    types: Annotated[list[str] | None, typer.Option("--type", metavar="NAME", help=f"A type to offer. {_EACH}")] = None,
    correspondent: Annotated[list[str] | None, typer.Option(metavar="NAME", help=f"One to offer. {_EACH}")] = None,
    synonym: Annotated[list[str] | None, typer.Option(metavar="SAID=NAME", help=f"Use NAME for SAID. {_EACH}")] = None,
    refuse_unknown: Annotated[
        list[str] | None, typer.Option(metavar="PART", help=f"Take no new tags, type or correspondent. {_EACH}")
    ] = None,
    fuzzy_percent: Annotated[
        int | None, typer.Option(min=0, max=100, help="Take a name this alike for a known one. Default: 0, for off.")
    ] = None,
    ca_file: CaFile = None,
    allow_http: AllowHttp = None,
    site: SiteName = DEFAULT_SITE,
    out: OutDir = None,
) -> None:
    """Give a site a model, or change it. From then on, the text of each new document is sent there.

    An option that is not given changes nothing. One that takes a list replaces that list.
    """
    given = {"url": url and url.rstrip("/"), "model": model, "allow_http": allow_http, "ca_file": full_path(ca_file)}
    given |= {"api": api or (url and (Api.OPENAI if "/v1" in url else Api.OLLAMA))}
    limits = {"max_characters": max_characters, "context_tokens": context_tokens, "max_tags": max_tags}
    rules = {"synonyms": _synonyms(synonym), "refuses_unknown": parse_parts(refuse_unknown, "--refuse-unknown")}
    lists = {Part.TAGS: tag, Part.TYPE: types, Part.CORRESPONDENT: correspondent}
    offered = {part: tuple(filter(None, map(str.strip, names))) for part, names in lists.items() if names is not None}
    clearable: dict[str, object] = {
        "token": token and token_reference(token),
        "window": window and Window.typed(window),
        "fuzzy_percent": fuzzy_percent,
    }
    with deployment.editing(out, site, create=True) as (db, old):
        if not (old.tagging or (url and model)):
            raise Refused(f"Site {site} has no model yet: give its URL and --model.")
        before = old.tagging or Tagging("", "")
        tagging = with_given(before, **given, **limits, **rules, vocabulary=before.vocabulary | offered)
        tagging = structs.replace(tagging, **{key: one or None for key, one in clearable.items() if one is not None})
        deployment.change_site(db, structs.replace(old, tagging=tagging), "tagging.set")
        jobs.end_backoff(db, site=site)
    print(f"Tagging at site {site} is {_state(tagging)}. To try it: awbflow tagging check{site_options(site, out)}")


@app.command()
def enable(site: SiteName = DEFAULT_SITE, out: OutDir = None) -> None:
    """Tag again, starting with what was waiting."""
    _switch(site, out, enabled=True)


@app.command()
def disable(site: SiteName = DEFAULT_SITE, out: OutDir = None) -> None:
    """Stop tagging for now. What waits is kept, and files that are decided meanwhile go untagged."""
    _switch(site, out, enabled=False)


@app.command()
def remove(site: SiteName = DEFAULT_SITE, out: OutDir = None) -> None:
    """Do without a model, and forget what waits for it. Tags that were given stay."""
    with deployment.editing(out, site) as (db, old):
        _tagging_of(old)
        deployment.change_site(db, structs.replace(old, tagging=None), "tagging.removed")
        dropped = jobs.drop_all(db, Enrichment.TAG, site)
    print(f"Site {site} no longer has a model. Documents left untagged: {dropped:,}.")


@app.command()
def show(site: SiteName = DEFAULT_SITE, out: OutDir = None) -> None:
    """Show how tagging is set, what waits and what has failed. The model is not called."""
    with deployment.transaction(out) as db:
        tagging, backlog = _tagging_of(sites.get(db, site)), backlogs.ENRICHMENT.of(db, site=site, stage=Enrichment.TAG)
        failed = taggings.failed(db, site, _MOST_FAILURES_SHOWN)
    fields = {
        "state": _state(tagging),
        "url": tagging.url,
        "api": tagging.api,
        "model": tagging.model,
        "token": tagging.token or "(none)",
        "ca-file": tagging.ca_file or "(the system's authorities)",
        "allow-http": tagging.allow_http,
        "max-characters": tagging.max_characters,
        "context-tokens": tagging.context_tokens,
        "max-tags": tagging.max_tags,
        **{part.value: "; ".join(tagging.vocabulary.get(part, ())) or "(none of its own)" for part in Part},
        "synonyms": "; ".join(map("=".join, tagging.synonyms.items())) or "(none)",
        "refuse-unknown": ", ".join(tagging.refuses_unknown) or "(nothing)",
        "fuzzy-percent": tagging.fuzzy_percent or "(off)",
        "waiting": f"{backlog.count:,}{f'. {backlog.outage}' if backlog.outage else ''}" if backlog.count else 0,
    }
    print_fields(fields)
    for submission_id, tagged in failed.items():
        print(f"Failed: {submission_id}: {tagged.cause}.")


@app.command()
def retry(site: SiteName = DEFAULT_SITE, out: OutDir = None) -> None:
    """Ask again about the documents for which the model gave no usable answer."""
    with deployment.transaction(out) as db:
        _tagging_of(sites.get(db, site))
        jobs.end_backoff(db, site=site)
        deployment.record(db, site, "tagging.retried", documents=(count := taggings.retry_failed(db, site)))
    print(f"Documents queued again: {count:,}.")


@app.command()
def check(site: SiteName = DEFAULT_SITE, out: OutDir = None) -> None:
    """Have the model tag a made-up invoice, even outside the window, and say what is wrong. Run it where the keys are.

    Exits with 1 if anything is.
    """
    from awbflow_tagging import classifier, llm
    from awbflow_tagging.vocabulary_cache import VocabularyCache

    with deployment.connect(out) as (ports, settings):
        with ports.database.reading() as db:
            tagging = _tagging_of(owner := sites.get(db, site))
        vocabulary = VocabularyCache(settings.paperless_timeout_seconds).vocabulary(ports.home, owner)
    print(
        f"Known names: {', '.join(f'{part} {len(names):,}' for part, names in vocabulary.known.items())}.", flush=True
    )
    ask = partial(llm.ask, tagging, home=ports.home, seconds=settings.tagging_timeout_seconds)
    try:
        tagged = classifier.tag(_SAMPLE, vocabulary, tagging, ask)
    except llm.BadReply as bad:
        print(f"The model answers, but {bad}.")
        raise typer.Exit(1) from None
    print("Of an invoice for cherries from Example Orchards Ltd, the model says:")
    said = {"type": tagged.type, "correspondent": tagged.correspondent, "tags": "; ".join(tagged.tags)}
    print_fields({f"  {key}": one or "(none)" for key, one in (said | {"new": "; ".join(tagged.new_names)}).items()})


def _synonyms(pairs: list[str] | None) -> dict[str, str] | None:
    if pairs is None:
        return None
    if not all("=" in pair for pair in pairs if pair):
        raise Refused('Give --synonym as SAID=NAME, such as "CI=Commercial invoice".')
    return {said.strip(): name.strip() for said, name in (pair.split("=", 1) for pair in pairs if pair)}


def _switch(site: str, out: Path | None, *, enabled: bool) -> None:
    with deployment.editing(out, site) as (db, old):
        tagging = structs.replace(_tagging_of(old), enabled=enabled)
        action = "tagging.switched_on" if enabled else "tagging.switched_off"
        deployment.change_site(db, structs.replace(old, tagging=tagging), action)
    print(f"Tagging at site {site} is {_state(tagging)}.")


def _state(tagging: Tagging) -> str:
    return "off" if not tagging.enabled else f"on, {tagging.window} each day" if tagging.window else "on, all day"


def _tagging_of(site: Site) -> Tagging:
    if site.tagging is None:
        raise Refused(f"Site {site.name} has no model: see awbflow tagging set.")
    return site.tagging
