from tests.promises.released import released  # noqa: F401
