import typer

from awbflow_cli.options import AnySite, Where

app = typer.Typer(name="batch", help="Print batches.")


@app.command()
def flush(site: AnySite = None, out: Where = None) -> None:
    """Batch every page that is waiting now, without waiting for the batch to fill."""
    from awbflow.db import sites, submissions
    from awbflow_batch import parts
    from awbflow_cli import deployment

    with deployment.transaction(out) as db:
        names = [sites.get(db, site).name] if site else [one.name for one in sites.every(db)]
        pending = sum(submissions.count_pending(db, name) for name in names)
        documents = parts.hurry(db, site)
    print(f"Documents sent to be batched: {documents}." if documents else "No document is waiting for a batch.")
    if pending:
        print(f"Files still being read, and so left for a later batch: {pending}.")
