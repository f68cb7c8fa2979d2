"""What a supervisor can switch, start and clear at a site."""

from awbflow_console.controls import board, clearing, dead_letters, listing, replays

routers = [board.router, clearing.router, listing.router, dead_letters.router, replays.router]
