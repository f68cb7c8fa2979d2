from tests.console.centre.conftest import figures_are_counted_each_time, printer, room, small_room
from tests.console.test_every_route import things

__all__ = ["figures_are_counted_each_time", "printer", "room", "small_room", "things"]
