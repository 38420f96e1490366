// A model endpoint on loopback that answers as a test scripts it.
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { setTimeout } from "node:timers/promises";

export function says(answer: unknown, explanation = "Generated reasons.", quote?: string): object {
  return { explanation, quotes: quote ? [{ step: 2, text: quote }] : [], answer, confidence: "sure" };
}

export class ScriptedModel {
  readonly prompts: string[] = [];
  delayMs = 0;

  private readonly server = createServer(async (request, response) => {
    const body = await text(request);
    const prompt = (JSON.parse(body) as { messages: { content: string }[] }).messages.at(-1)!.content;
    this.prompts.push(prompt);
    await setTimeout(this.delayMs);
    const message = { content: JSON.stringify(this.script(prompt)) };
    const usage = { prompt_tokens: Math.ceil(body.length / 4), completion_tokens: 40 };
    response.end(JSON.stringify({ choices: [{ message, finish_reason: "stop" }], usage }));
  });

  constructor(public script: (prompt: string) => object) {}

  /** Gives its base address. */
  async listen(): Promise<string> {
    await once(this.server.listen(0, "127.0.0.1"), "listening");
    return `http://127.0.0.1:${(this.server.address() as AddressInfo).port}/v1`;
  }

  close(): void {
    this.server.close();
    this.server.closeAllConnections();
  }
}
