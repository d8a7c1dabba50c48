from tests.promises.interface import current, promised


def test_nothing_promised_is_gone_and_everything_public_is_promised():
    now, then = current(), promised()
    for part in now:
        assert then[part] - now[part] == set(), "programs written against these would break"
        assert now[part] - then[part] == set(), "run: python -m tests.promises.interface"
