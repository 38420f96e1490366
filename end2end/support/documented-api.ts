// Calls the API, and holds each request and reply to the OpenAPI document.
import { expect } from "@playwright/test";
import { Ajv2020 } from "ajv/dist/2020.js";

interface Schema {
  $ref?: string;
  enum?: string[];
  properties?: Record<string, Schema>;
  additionalProperties?: Schema | boolean;
  items?: Schema;
  allOf?: Schema[];
  oneOf?: Schema[];
  unevaluatedProperties?: boolean;
}

type Content = Record<string, { schema: Schema }>;

interface Operation {
  parameters?: { name: string; schema: Schema }[];
  requestBody?: { content: Content };
  responses: Record<string, { content?: Content }>;
}

export interface Document {
  paths: Record<string, Record<string, Operation>>;
  components: { schemas: Record<string, Schema> };
}

export interface Call {
  /** For the path and the query alike. */
  parameters?: Record<string, string | number | boolean>;
  /** A string is sent as it is. */
  body?: unknown;
  mediaType?: string;
  token?: string;
  status?: number;
}

function mapValues<T, U>(record: Record<string, T>, change: (value: T) => U): Record<string, U> {
  return Object.fromEntries(Object.entries(record).map(([key, value]) => [key, change(value)]));
}

/** Refuses keys that a value's schema does not name. A free-form object stays free. */
function closed(schema: Schema): Schema {
  const mayNameKeys = schema.$ref ?? schema.properties ?? schema.allOf ?? schema.oneOf;
  return { ...closedWithin(schema), ...(mayNameKeys && { unevaluatedProperties: false }) };
}

/** Leaves the schema itself open, since `allOf` may join it to others. */
function closedWithin(schema: Schema): Schema {
  const copy = { ...schema };
  if (schema.properties) copy.properties = mapValues(schema.properties, closed);
  if (schema.items) copy.items = closed(schema.items);
  if (typeof schema.additionalProperties === "object") copy.additionalProperties = closed(schema.additionalProperties);
  if (schema.allOf) copy.allOf = schema.allOf.map(closedWithin);
  if (schema.oneOf) copy.oneOf = schema.oneOf.map(closedWithin);
  return copy;
}

export class DocumentedApi {
  /** By name, such as `GET /api/v1/runs`. */
  readonly operations = new Map<string, Operation>();
  /** The first call of each operation that succeeded. */
  readonly successes = new Map<string, Call>();
  // OpenAPI adds keywords and formats of its own to JSON Schema.
  private readonly ajv = new Ajv2020({ strict: false, validateFormats: false, allErrors: true });
  private readonly schemas: Record<string, Schema>;

  constructor(
    document: Document,
    private readonly url: string,
    private readonly token: string,
  ) {
    this.schemas = mapValues(document.components.schemas, closedWithin);
    for (const [path, methods] of Object.entries(document.paths)) {
      for (const [method, operation] of Object.entries(methods)) this.operations.set(`${method.toUpperCase()} ${path}`, operation);
    }
  }

  /** How a value departs from a schema. */
  faults(schema: Schema, value: unknown): string[] {
    const validate = this.ajv.compile({ ...closed(schema), components: { schemas: this.schemas } });
    if (validate(value)) return [];
    return (validate.errors ?? []).map((error) => `${error.instancePath} ${error.message} ${JSON.stringify(error.params)}`);
  }

  /** The values that a schema lists, if it is an enum's. */
  choices(schema: Schema): string[] {
    if (schema.$ref) return this.choices(this.schemas[schema.$ref.replace("#/components/schemas/", "")]);
    return schema.enum ?? schema.oneOf?.flatMap((each) => this.choices(each)) ?? [];
  }

  /** Departures from the document fail the test at its end, so that one run shows them all. */
  async call<T = unknown>(name: string, call: Call = {}): Promise<T> {
    const operation = this.operations.get(name);
    if (!operation) throw new Error(`The document has no ${name}`);
    const { parameters = {}, body, mediaType = "application/json", status = 200 } = call;
    const label = `${name} ${JSON.stringify(parameters)}`;
    if (body !== undefined && status === 200) this.check(`the request of ${label}`, operation.requestBody?.content, mediaType, body);

    const reply = await this.send(name, { ...call, mediaType });
    const replyType = reply.headers.get("content-type")?.split(";")[0] ?? "";
    const value: unknown = replyType === "application/json" ? await reply.json() : await reply.text();
    expect.soft(reply.status, `${label} answered ${JSON.stringify(value).slice(0, 200)}`).toBe(status);
    const { responses } = operation;
    const documented = responses[reply.status] ?? responses[`${Math.floor(reply.status / 100)}XX`] ?? responses.default;
    this.check(`the ${reply.status} reply of ${label}`, documented?.content, replyType, value);
    if (reply.ok && !this.successes.has(name)) this.successes.set(name, call);
    return value as T;
  }

  private check(label: string, content: Content | undefined, mediaType: string, value: unknown): void {
    const schema = content?.[mediaType]?.schema;
    expect.soft(schema ? this.faults(schema, value) : [`${mediaType} is not documented`], label).toEqual([]);
  }

  private send(name: string, { parameters = {}, body, mediaType, token = this.token }: Call & { mediaType: string }): Promise<Response> {
    const [method, template] = name.split(" ");
    const address = new URL(this.url + template.replace(/\{(\w+)\}/g, (_, key: string) => String(parameters[key])));
    for (const [key, value] of Object.entries(parameters)) {
      if (!template.includes(`{${key}}`)) address.searchParams.set(key, String(value));
    }
    const headers = { authorization: `Bearer ${token}`, "content-type": mediaType };
    return fetch(address, { method, headers, body: typeof body === "string" ? body : JSON.stringify(body) });
  }
}
