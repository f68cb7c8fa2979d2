"""An audit entry may be sealed once. Any other change to it is refused."""

from alembic import op

revision = "0002"
down_revision = "0001"
harmless = {
    "audit: new trigger audit_kept": "No code changes or deletes an entry.",
    "audit: new trigger audit_sealed_once": "The sealer takes only unsealed entries.",
}

_REFUSAL = "'The audit trail is append-only'"
_WRITTEN = "number, site, at, actor, action, subject, facts"


def upgrade() -> None:
    for statement in _SQLITE if op.get_bind().dialect.name == "sqlite" else _POSTGRESQL:
        op.execute(statement)


_POSTGRESQL = [
    "CREATE FUNCTION audit_refuse() RETURNS trigger LANGUAGE plpgsql AS"
    f" $$ BEGIN RAISE EXCEPTION {_REFUSAL} USING ERRCODE = 'integrity_constraint_violation'; END $$",
    f"CREATE TRIGGER audit_kept BEFORE DELETE OR TRUNCATE OR UPDATE OF {_WRITTEN} ON audit"
    " EXECUTE FUNCTION audit_refuse()",
    "CREATE TRIGGER audit_sealed_once BEFORE UPDATE ON audit FOR EACH ROW WHEN (OLD.position IS NOT NULL)"
    " EXECUTE FUNCTION audit_refuse()",
]
_SQLITE = [
    f"CREATE TRIGGER audit_{name} BEFORE {deed} BEGIN SELECT RAISE(ABORT, {_REFUSAL}); END"
    for name, deed in {
        "kept": "DELETE ON audit",
        "unchanged": f"UPDATE OF {_WRITTEN} ON audit",
        "sealed_once": "UPDATE ON audit WHEN OLD.position IS NOT NULL",
        # INSERT OR REPLACE deletes without calling the first.
        "not_replaced": "INSERT ON audit WHEN NEW.position IS NOT NULL"
        " OR EXISTS (SELECT 1 FROM audit WHERE number = NEW.number)",
    }.items()
]
