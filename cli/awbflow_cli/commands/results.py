from awbflow_cli.options import AnySite, Where


def results(site: AnySite = None, out: Where = None) -> None:
    """Print what has become of every submission, one JSON line each, in order of arrival."""
    from awbflow.db import results, sites
    from awbflow_cli import deployment

    with deployment.connect(out) as (ports, _), ports.database.reading() as db:
        if site:
            sites.get(db, site)
        for result in results.in_order(db, site):
            print(result.as_json())
