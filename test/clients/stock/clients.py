"""Makes one request with a Python client at its default settings, and prints the status of any error."""

import asyncio
import sys

import httpx
from langchain_openai import ChatOpenAI
from mcp import ClientSession
from mcp.client.streamable_http import streamable_http_client
from openai import APIStatusError, OpenAI


async def call_over_mcp(url: str, key: str) -> None:
    http = httpx.AsyncClient(headers={"authorization": f"Bearer {key}"})
    async with (
        streamable_http_client(f"{url}/mcp", http_client=http) as (read, write, *_),
        ClientSession(read, write) as session,
    ):
        await session.initialize()
        await session.call_tool("refund", {"order_id": "1042"})


def main(client: str, url: str, key: str) -> None:
    base_url = f"{url}/openai/v1"
    try:
        if client == "openai":
            OpenAI(base_url=base_url, api_key=key).chat.completions.create(
                model="agent", messages=[{"role": "user", "content": "Refund it."}]
            )
        elif client == "langchain":
            ChatOpenAI(model="agent", base_url=base_url, api_key=key).invoke("Refund it.")
        else:
            asyncio.run(call_over_mcp(url, key))
    except APIStatusError as error:
        print(error.status_code)
        raise


if __name__ == "__main__":
    main(*sys.argv[1:])
