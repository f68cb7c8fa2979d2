import typer

from awbflow_cli.options import AnySite, Where

app = typer.Typer(name="batch", help="Print batches.")


@app.command()
def flush(site: AnySite = None, out: Where = None) -> None:
    """Batch every page that is waiting now, without waiting for the batch to fill."""
    from awbflow.db import sites
    from awbflow_batch import parts
    from awbflow_cli import deployment

    with deployment.transaction(out) as db:
        if site:
            sites.get(db, site)
        documents = parts.hurry(db, site)
    print(f"Documents sent to be batched: {documents}." if documents else "No document is waiting for a batch.")
