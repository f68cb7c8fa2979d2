"""The audit trail's pages and exports."""

from fastapi import APIRouter

from awbflow_console.audit import routes

routers: list[APIRouter] = [routes.router]
