"""The audit trail's pages and exports."""

from fastapi import APIRouter

routers: list[APIRouter] = []
