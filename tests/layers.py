"""Which package may import which. A test enforces this table."""

_BASE = ("schema", "io", "settings")

IMPORTS: dict[str, tuple[str, ...]] = {
    "schema": (),
    "io": ("schema",),
    "settings": ("schema", "io"),
    "readers": _BASE,
    "datasets": _BASE,
    "collect": (*_BASE, "readers"),
    "fetch": _BASE,
    "ingest": (*_BASE, "readers"),
    "stats": _BASE,
    "features": _BASE,
    "fleet": (*_BASE, "stats", "features"),
    "campaign": _BASE,
    "learn": (*_BASE, "stats", "readers", "ingest", "campaign"),
    "diagnose": (*_BASE, "stats"),
    "preview": (*_BASE, "readers", "fetch", "ingest", "features", "fleet"),
    "selfservice": (*_BASE, "readers", "fetch", "ingest", "fleet", "diagnose", "preview"),
    "present": (*_BASE, "stats", "fleet"),
    "snapshot": _BASE,
    "runner": (*_BASE, "readers", "collect", "present"),
    "cli": (*_BASE, "collect", "fetch", "learn", "diagnose", "preview", "selfservice", "runner"),
}
