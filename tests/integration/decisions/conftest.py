from tests.integration.sites.conftest import command

__all__ = ["command"]
