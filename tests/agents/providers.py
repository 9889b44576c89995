"""The four model APIs, as far as it takes to read a client's request and to answer it with a call or a word."""

import json
import re
from typing import NamedTuple


class Tool(NamedTuple):
    description: str
    schema: dict
    # How a call names the tool to this client.
    address: dict


class Shown(NamedTuple):
    """What the model was sent as a call's result."""

    text: str
    # The media type of each image.
    images: list[str]


def text_of(parts):
    if isinstance(parts, str):
        return parts
    return "\n".join(part["text"] for part in parts if "text" in part)


def media_type(data_url):
    return data_url.removeprefix("data:").partition(";")[0]


def named_events(*events):
    return "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events)


def plain_events(*events):
    return "".join(f"data: {json.dumps(event)}\n\n" for event in events)


class AnthropicMessages:
    prefix = "mcp__customtools__"

    def tools(self, request):
        return {
            tool["name"]: Tool(tool.get("description", ""), tool.get("input_schema"), {"name": tool["name"]})
            for tool in request.get("tools", [])
        }

    def shown(self, request, call_id):
        blocks = []
        for message in request["messages"]:
            if isinstance(message["content"], list):
                blocks += message["content"]
        (content,) = [block["content"] for block in blocks if block.get("tool_use_id") == call_id]
        if isinstance(content, str):
            return Shown(content, [])
        images = [part["source"]["media_type"] for part in content if part["type"] == "image"]
        return Shown(text_of(content), images)

    def call(self, call_id, address, arguments):
        block = {"type": "tool_use", "id": call_id, **address, "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(arguments)}
        return self._message(f"msg_{call_id}", block, delta, "tool_use")

    def say(self, text):
        delta = {"type": "text_delta", "text": text}
        return self._message("msg_last", {"type": "text", "text": ""}, delta, "end_turn")

    def _message(self, message_id, block, delta, reason):
        usage = {"input_tokens": 1, "output_tokens": 1}
        message = {"id": message_id, "type": "message", "role": "assistant", "model": "scripted"}
        return named_events(
            {"type": "message_start", "message": {**message, "content": [], "usage": usage}},
            {"type": "content_block_start", "index": 0, "content_block": block},
            {"type": "content_block_delta", "index": 0, "delta": delta},
            {"type": "content_block_stop", "index": 0},
            {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": usage},
            {"type": "message_stop"},
        )


class OpenAIResponses:
    prefix = "mcp__customtools__"

    def tools(self, request):
        tools = {}
        for entry in request.get("tools", []):
            if entry["type"] == "function":
                tools[entry["name"]] = Tool(entry["description"], entry["parameters"], {"name": entry["name"]})
            for tool in entry.get("tools", []):
                address = {"namespace": entry["name"], "name": tool["name"]}
                tools[f"{entry['name']}__{tool['name']}"] = Tool(tool["description"], tool["parameters"], address)
        return tools

    def shown(self, request, call_id):
        (output,) = [item["output"] for item in request["input"] if "output" in item and item["call_id"] == call_id]
        if isinstance(output, str):
            return Shown(output, [])
        images = [media_type(part["image_url"]) for part in output if "image_url" in part]
        return Shown(text_of(output), images)

    def call(self, call_id, address, arguments):
        call = {"type": "function_call", "call_id": call_id, **address}
        return self._response({**call, "arguments": json.dumps(arguments)})

    def say(self, text):
        content = [{"type": "output_text", "text": text}]
        return self._response({"type": "message", "role": "assistant", "content": content})

    def _response(self, item):
        return named_events(
            {"type": "response.created", "response": {"id": "response"}},
            {"type": "response.output_item.done", "item": item},
            {"type": "response.completed", "response": {"id": "response"}},
        )


class OpenAICodeMode(OpenAIResponses):
    """OpenAI's own models get one tool, `exec`, whose description declares the rest as JavaScript functions."""

    def tools(self, request):
        declared = re.findall(r"declare const tools: \{ (\w+)\(", json.dumps(request))
        return {name: Tool("", {}, {"name": name}) for name in declared}

    def call(self, call_id, address, arguments):
        source = f"text(await tools.{address['name']}({json.dumps(arguments)}))"
        return self._response({"type": "custom_tool_call", "call_id": call_id, "name": "exec", "input": source})


class GeminiContent:
    prefix = "mcp_customtools_"

    def tools(self, request):
        tools = {}
        for group in request.get("tools", []):
            for tool in group.get("functionDeclarations", []):
                schema = tool.get("parametersJsonSchema")
                tools[tool["name"]] = Tool(tool["description"], schema, {"name": tool["name"]})
        return tools

    def shown(self, request, call_id):
        parts = request["contents"][-1]["parts"]
        (answer,) = [part["functionResponse"] for part in parts if "functionResponse" in part]
        parts = parts + answer.get("parts", [])
        images = [part["inlineData"]["mimeType"] for part in parts if "inlineData" in part]
        return Shown("\n".join([*answer["response"].values(), text_of(parts)]).rstrip("\n"), images)

    def call(self, call_id, address, arguments):
        return self._candidate({"functionCall": {"id": call_id, **address, "args": arguments}})

    def say(self, text):
        return self._candidate({"text": text})

    def _candidate(self, part):
        candidate = {"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}
        return plain_events({"candidates": [candidate]})


class OpenAIChat:
    prefix = "customtools_"

    def tools(self, request):
        functions = [tool["function"] for tool in request.get("tools", [])]
        return {
            each["name"]: Tool(each["description"], each["parameters"], {"name": each["name"]}) for each in functions
        }

    def shown(self, request, call_id):
        messages = request["messages"]
        position = [message.get("tool_call_id") for message in messages].index(call_id)
        # This API has no images in a result, so they follow in a message of the user's.
        images = []
        for message in messages[position + 1 :]:
            images += [media_type(part["image_url"]["url"]) for part in message["content"] if "image_url" in part]
        return Shown(text_of(messages[position]["content"]), images)

    def call(self, call_id, address, arguments):
        function = {**address, "arguments": json.dumps(arguments)}
        call = {"index": 0, "id": call_id, "type": "function", "function": function}
        return self._choice({"tool_calls": [call]}, "tool_calls")

    def say(self, text):
        return self._choice({"content": text}, "stop")

    def _choice(self, delta, reason):
        choice = {"index": 0, "delta": {"role": "assistant", **delta}, "finish_reason": reason}
        return plain_events({"id": "completion", "choices": [choice]}) + "data: [DONE]\n\n"
