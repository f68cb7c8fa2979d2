"""The audit trail's pages and exports."""

from fastapi import APIRouter

from awbflow_console.auditing import browsing

routers: list[APIRouter] = [browsing.router]
