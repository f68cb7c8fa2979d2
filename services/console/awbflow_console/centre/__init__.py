"""The control centre: the flow, search, shipments, batches, reports and controls."""

from fastapi import APIRouter

routers: list[APIRouter] = []
