// Large generated traces, as OTLP/JSON with OpenInference attributes.

const millisecond = 1_000_000n;
const filler = "The order was looked up and its status was compared with the policy before going on. ".repeat(5);

class Trace {
  private readonly spans: object[] = [];

  /** Adds a span that starts after all before it, and gives its id. One that `wraps` outlasts all after it. */
  add(kind: string, name: string, parent: string | undefined, attributes: Record<string, string>, wraps = false): string {
    const number = BigInt(this.spans.length + 1);
    const spanId = number.toString(16).padStart(16, "0");
    const at = (ms: bigint) => String((1_767_225_600_000n + ms) * millisecond);
    this.spans.push({
      traceId: "5".repeat(32),
      spanId,
      parentSpanId: parent,
      name,
      startTimeUnixNano: at(number * 100n),
      endTimeUnixNano: at(wraps ? 10_000_000n - number : number * 100n + 90n),
      attributes: Object.entries({ "openinference.span.kind": kind, ...attributes }).map(([key, stringValue]) => ({
        key,
        value: { stringValue },
      })),
    });
    return spanId;
  }

  reply(step: number, parent: string): void {
    this.add("LLM", "llm", parent, {
      "llm.output_messages.0.message.role": "assistant",
      "llm.output_messages.0.message.content": `Reply ${step}. ${filler}`,
    });
  }

  request(): object {
    return { resourceSpans: [{ scopeSpans: [{ spans: this.spans }] }] };
  }
}

/** A root span and three spans a step, so 3,333 steps are 10,000 spans. */
export function longTrace(steps: number): object {
  const trace = new Trace();
  const root = trace.add("AGENT", "agent", undefined, {}, true);
  for (let step = 1; step <= steps; step++) {
    const chain = trace.add("CHAIN", `step-${step}`, root, { "output.value": `state${step}` }, true);
    trace.reply(step, chain);
    trace.add("TOOL", "get_order", chain, { "input.value": `{"page":${step}}`, "output.value": filler + filler });
  }
  return trace.request();
}

/** Agents that each reply once and then hand over to the next, one level down. */
export function deepTrace(levels: number): object {
  const trace = new Trace();
  let parent: string | undefined;
  for (let level = 1; level <= levels; level++) {
    parent = trace.add("AGENT", `agent-${level}`, parent, {}, true);
    trace.reply(level, parent);
  }
  return trace.request();
}
