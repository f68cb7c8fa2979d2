"""Review: the queue, a case, and what else waits for a person."""

from fastapi import APIRouter

routers: list[APIRouter] = []
