"""Lists and calls tools with `mcp` or `fastmcp`, at their default settings, and prints what came back as JSON."""

import asyncio
import json
import sys

package, url, key, calls = sys.argv[1:]


def dumped(model):
    return model.model_dump(mode="json", by_alias=True, exclude_none=True)


async def with_mcp() -> dict:
    from mcp import Client
    from mcp.client.streamable_http import create_mcp_http_client, streamable_http_client

    http = create_mcp_http_client(headers={"authorization": f"Bearer {key}"})
    async with http, Client(streamable_http_client(url, http_client=http)) as client:
        return {
            "version": client.protocol_version,
            "tools": [dumped(tool) for tool in (await client.list_tools()).tools],
            "results": [dumped(await client.call_tool(*call)) for call in json.loads(calls)],
        }


async def with_fastmcp() -> dict:
    from fastmcp import Client

    async with Client(url, auth=key) as client:
        tools = [dumped(tool) for tool in await client.list_tools()]
        results = [await client.call_tool(*call, raise_on_error=False) for call in json.loads(calls)]
        return {
            "version": client.protocol_version,
            "tools": tools,
            "results": [
                {
                    "isError": result.is_error,
                    "structuredContent": result.structured_content,
                    "content": [dumped(block) for block in result.content],
                }
                for result in results
            ],
        }


print(json.dumps(asyncio.run(with_mcp() if package == "mcp" else with_fastmcp())))
