"""The monitor as a process."""

import asyncio
import socket
from threading import Event

import structlog

from awbflow.infra.telemetry.logs import describe
from awbflow_monitor import faust_app, web
from awbflow_monitor.agents import Monitor
from awbflow_monitor.monitor_state import MonitorState
from awbflow_monitor.settings import MonitorSettings

log = structlog.get_logger()
_STOP_SECONDS = 5


def run(settings: MonitorSettings, listener: socket.socket, stop: Event) -> bool:
    """Runs the monitor until `stop` is set. True if it crashed instead."""
    faust_app.throttle_logs()
    return asyncio.run(_run(settings, listener, stop))


async def _run(settings: MonitorSettings, listener: socket.socket, stop: Event) -> bool:
    watch = MonitorState(settings)
    watch.register_metrics()
    monitor = Monitor(settings, watch)
    async with web.serving(watch, listener):
        running = asyncio.create_task(monitor.run())
        while not (stop.is_set() or running.done()):
            await asyncio.wait([running], timeout=0.1)
        if crash := running.done() and running.exception():
            log.error("crashed", error=describe(crash))
        running.cancel()
    if monitor.app.started:
        await asyncio.wait([asyncio.create_task(monitor.app.stop())], timeout=_STOP_SECONDS)
    return bool(crash)
