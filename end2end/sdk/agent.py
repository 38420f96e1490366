"""A scripted agent, traced with the OpenTelemetry SDK. The OTEL_* variables say where its spans go.

It sends two turns of one conversation. Halfway through the first it prints the trace id and waits
for stdin, so that a test can watch the trace grow.
"""

import json
import sys

from opentelemetry import trace
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor

provider = TracerProvider()
provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
tracer = provider.get_tracer("scripted-agent")
history = []


def message(role, text):
    return {"role": role, "parts": [{"type": "text", "content": text}]}


def reply(text):
    attributes = {
        "gen_ai.operation.name": "chat",
        "gen_ai.request.model": "scripted",
        "gen_ai.input.messages": json.dumps(history),
        "gen_ai.output.messages": json.dumps([message("assistant", text)]),
    }
    tracer.start_span("chat", attributes=attributes).end()
    history.append(message("assistant", text))


def turn(task):
    attributes = {
        "gen_ai.operation.name": "invoke_agent",
        "gen_ai.conversation.id": "chat-1",
        "stepmark.run": "sdk",
        "stepmark.task": task,
        "stepmark.reward": 1,
    }
    return tracer.start_as_current_span("agent", attributes=attributes)


with turn("refund"):
    history.append(message("user", "请为订单 7 退款"))
    reply("Looking the order up.")
    provider.force_flush()
    print(f"trace {trace.get_current_span().get_span_context().trace_id:032x}", flush=True)
    sys.stdin.readline()
    call = {
        "gen_ai.operation.name": "execute_tool",
        "gen_ai.tool.name": "refund_order",
        "gen_ai.tool.call.arguments": json.dumps({"reason": "退款"}),
        "gen_ai.tool.call.result": "refunded",
    }
    tracer.start_span("refund_order", attributes=call).end()
    reply("The refund is on its way.")

with turn("thanks"):
    history.append(message("user", "Thanks!"))
    reply("You are welcome.")

provider.shutdown()
