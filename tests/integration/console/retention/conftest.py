from tests.integration.console.dashboard.conftest import figures_are_counted_each_time, printer, room, small_room
from tests.support.console_routes import things

__all__ = ["figures_are_counted_each_time", "printer", "room", "small_room", "things"]
