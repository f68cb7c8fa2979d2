def setup() -> None:
    """Create the cluster's topics, bucket and tables, or bring them up to date. Safe to repeat."""
    from awbflow.ports import Ports
    from awbflow.settings import ClusterSettings, load
    from awbflow.telemetry import logs

    settings = load(ClusterSettings)
    logs.configure("warning", as_json=False)
    Ports.cluster(settings).set_up()
    print(f"Ready: the tables, the bucket {settings.s3_bucket} and the topics {settings.kafka_prefix}.*")
