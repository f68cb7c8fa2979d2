import pytest

from awbflow.domain.errors import Refused
from awbflow.infra.settings import ClusterSettings, load

SOUND = {"DATABASE_URL": "postgresql://user:hunter2@127.0.0.1/db", "KAFKA_BOOTSTRAP": "127.0.0.1:9092"}


@pytest.mark.parametrize(
    ("variables", "named"),
    [
        ({"KAFKA_BOOTSTRAP": ""}, "KAFKA_BOOTSTRAP: not set"),
        ({"DATABASE_URL": "mysql://user:hunter2@127.0.0.1/db"}, "DATABASE_URL: must start with postgresql://"),
        ({"MASTERKEY": "file:hunter2"}, "MASTERKEY is no setting, so nothing would be encrypted"),
        ({"MASTER_KEY_FILE": "hunter2"}, "MASTER_KEY_FILE is no setting"),
        ({"MAX_PAGES": "many"}, "MAX_PAGES"),
        ({"BATCH_PAGES": "1"}, "BATCH_PAGES"),
        ({"S3_SECRET_KEY": "hunter2"}, "S3_ACCESS_KEY"),
        ({"KAFKA_SECURITY_PROTOCOL": "SASL_SSL"}, "KAFKA_SASL_USERNAME"),
        ({"KAFKA_SASL_USERNAME": "u", "KAFKA_SASL_PASSWORD": "hunter2"}, "KAFKA_SECURITY_PROTOCOL"),
        ({"KAFKA_CA_FILE": __file__}, "KAFKA_SECURITY_PROTOCOL"),
        ({"KAFKA_SECURITY_PROTOCOL": "SSL", "KAFKA_CA_FILE": "/no/such.pem"}, "KAFKA_CA_FILE"),
    ],
)
def test_a_wrong_setting_is_named_in_one_line_without_secrets(monkeypatch, variables, named):
    for name, value in (SOUND | variables).items():
        monkeypatch.setenv(f"AWBFLOW_{name}", value)
    with pytest.raises(Refused, match=f"AWBFLOW_{named}") as refusal:
        load(ClusterSettings)
    assert "hunter2" not in str(refusal.value)
    assert "\n" not in str(refusal.value)
