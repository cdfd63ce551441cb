"""Admits the one key that the test chose, in `x-api-key` or as a bearer token."""

import os

from langgraph_sdk import Auth

auth = Auth()


@auth.authenticate
async def authenticate(headers: dict[bytes, bytes]) -> str:
    key = os.environ["TEST_API_KEY"].encode()
    if headers.get(b"x-api-key") != key and headers.get(b"authorization") != b"Bearer " + key:
        raise Auth.exceptions.HTTPException(status_code=401, detail="Unknown key")
    return "tester"
