"""A confined child process, in which every untrusted file is parsed."""

from awbflow.infra.sandbox.parent import Sandbox

__all__ = ["Sandbox"]
