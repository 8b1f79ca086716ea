"""Those scripts stay in users' folders through an upgrade, and would fail in silence without this."""

from router.transports.process import run

__all__ = ["run"]
