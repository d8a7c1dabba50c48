"""What each victim would import, which would otherwise be most of the cost of a kill."""

import gc
import pkgutil
from importlib import import_module

import waypost

_PACKAGES = (
    "domain", "projections", "application", "adapters.inbound.cli", "adapters.inbound.console",
    "adapters.inbound.http", "adapters.inbound.mcp", "adapters.outbound.formats",
    "adapters.outbound.git", "adapters.outbound.jobs", "adapters.outbound.notices",
    "adapters.outbound.store",
)  # fmt: skip
_MODULES = (
    "anyio._backends._asyncio", "eventsourcing.popo", "filelock", "jsonschema", "structlog",
    "uvicorn.lifespan.on", "uvicorn.loops.auto", "uvicorn.protocols.http.auto", "webbrowser",
    "waypost.adapters.outbound.driven.roster", "tests.faults.campaign.plan",
)  # fmt: skip

for name in _PACKAGES:
    package = import_module(f"{waypost.__name__}.{name}")
    for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
        import_module(module.name)
for name in _MODULES:
    import_module(name)
gc.freeze()
