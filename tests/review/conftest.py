from tests.policy.conftest import command

__all__ = ["command"]
