from tests.postgres import location, postgres

__all__ = ["location", "postgres"]
