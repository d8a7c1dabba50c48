"""Requests that share a query for their tokens."""

import asyncio
from contextlib import closing
from threading import Event

import pytest
from anyio import to_thread

from waypost.adapters.inbound.http.token_lookup import TokenLookup
from waypost.adapters.outbound.store.opening import open_store
from waypost.adapters.outbound.store.tokens import SqlTokens
from waypost.domain.core.errors import StoreError

pytestmark = pytest.mark.anyio


class HeldTokens(SqlTokens):
    """It counts its queries, and holds each answer back until `release` is set."""

    def __init__(self, database):
        super().__init__(database)
        self.queries, self.answered, self.release = 0, Event(), Event()

    def find_each(self, secrets):
        self.queries += 1
        found = super().find_each(secrets)
        self.answered.set()
        assert self.release.wait(30)
        return found


@pytest.fixture
def store(location, tmp_path):
    with closing(open_store(location, tmp_path)) as store:
        yield store


@pytest.fixture
def tokens(store):
    return HeldTokens(store.database)


async def test_requests_that_arrive_together_share_a_query_and_each_gets_its_own_token(tokens):
    ada, bo, gone = tokens.add("ada"), tokens.add("bo", read_only=True), tokens.add("gone")
    tokens.revoke("gone")
    tokens.release.set()
    found = await asyncio.gather(*map(TokenLookup(tokens).find, [bo, "wp_typo", ada, gone, "", bo]))
    assert [token and (token.name, token.read_only) for token in found] == [
        *(("bo", True), None, ("ada", False), None, None, ("bo", True))
    ]
    assert tokens.queries == 1


async def test_a_request_after_a_revocation_never_gets_the_answer_of_a_query_before_it(tokens):
    lookup, secret = TokenLookup(tokens), tokens.add("ada")
    before = asyncio.create_task(lookup.find(secret))
    await to_thread.run_sync(tokens.answered.wait)
    tokens.revoke("ada")
    after = asyncio.create_task(lookup.find(secret))
    await asyncio.sleep(0)
    tokens.release.set()
    assert ((await before).name, await after) == ("ada", None)


async def test_requests_that_arrive_one_by_one_during_a_query_share_the_next(tokens):
    lookup, secret = TokenLookup(tokens), tokens.add("ada")
    requests = []
    for _ in range(5):
        requests.append(asyncio.create_task(lookup.find(secret)))
        await to_thread.run_sync(tokens.answered.wait)
    tokens.release.set()
    assert [token.name for token in await asyncio.gather(*requests)] == ["ada"] * 5
    assert tokens.queries == 2


async def test_a_request_that_is_cancelled_leaves_the_query_to_the_others(tokens):
    lookup, secret = TokenLookup(tokens), tokens.add("ada")
    leaving, staying = (asyncio.create_task(lookup.find(secret)) for _ in range(2))
    await to_thread.run_sync(tokens.answered.wait)
    leaving.cancel()
    tokens.release.set()
    assert (await staying).name == "ada"


async def test_a_failed_query_fails_all_who_shared_it_and_no_later_request(store, tokens):
    lookup, secret = TokenLookup(tokens), tokens.add("ada")
    tokens.release.set()
    store.database.query("ALTER TABLE waypost_tokens RENAME TO away")
    failed = await asyncio.gather(lookup.find(secret), lookup.find("x"), return_exceptions=True)
    assert [type(each) for each in failed] == [StoreError, StoreError]
    store.database.query("ALTER TABLE away RENAME TO waypost_tokens")
    assert (await lookup.find(secret)).name == "ada"
