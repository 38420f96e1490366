// A real OpenID Connect provider on loopback, with a sign-in page that asks only who you are.
import { type KeyObject, generateKeyPairSync, randomUUID, sign } from "node:crypto";
import { once } from "node:events";
import http from "node:http";
import type { AddressInfo } from "node:net";
import Provider from "oidc-provider";

export const clientId = "stepmark";
export const clientSecret = "a secret with + and %";

type Claims = Record<string, unknown>;

const signInPage = `<!doctype html><title>Provider</title><link rel="icon" href="data:,">
  <form><label>Subject <input name="subject"></label> <button>Continue</button> <button name="cancel" value="1">Cancel</button></form>`;

export class IdentityProvider {
  issuer = "http://127.0.0.1:0";
  /** Each person's claims, by subject. */
  readonly people = new Map<string, Claims>();
  /** Replaces claims in each ID token, which is then signed again. */
  forged: Claims | undefined;
  private server: http.Server | undefined;

  constructor(private readonly site: string) {}

  /** Each start has a new signing key, and has forgotten who was signed in. */
  async start(): Promise<void> {
    this.server = http.createServer().listen(Number(new URL(this.issuer).port), "127.0.0.1");
    await once(this.server, "listening");
    this.issuer = `http://127.0.0.1:${(this.server.address() as AddressInfo).port}`;
    const { privateKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });
    const provider = this.configure(privateKey);
    provider.use(async (context, next) => {
      if (context.path.startsWith("/interaction/")) {
        const { subject, cancel } = context.query;
        if (subject === undefined) return void (context.body = signInPage);
        const result = cancel ? { error: "access_denied" } : { login: { accountId: String(subject) } };
        return context.redirect(await provider.interactionResult(context.req, context.res, result));
      }
      await next();
      const body = context.body as { id_token?: string } | undefined;
      if (this.forged && body?.id_token) body.id_token = forge(body.id_token, this.forged, privateKey);
    });
    const handle = provider.callback();
    this.server.on("request", (request, response) => void handle(request, response));
  }

  async stop(): Promise<void> {
    this.server?.closeAllConnections();
    await new Promise((closed) => this.server?.close(closed));
  }

  private configure(key: KeyObject): Provider {
    return new Provider(this.issuer, {
      clients: [{ client_id: clientId, client_secret: clientSecret, redirect_uris: [`${this.site}/sign-in/provider/return`] }],
      jwks: { keys: [{ ...key.export({ format: "jwk" }), kid: randomUUID() }] },
      cookies: { keys: [randomUUID()] },
      pkce: { required: () => true },
      features: { devInteractions: { enabled: false } },
      claims: { profile: ["preferred_username", "groups"], email: ["email", "email_verified"] },
      ttl: { AccessToken: 600, Grant: 600, IdToken: 600, Interaction: 600, Session: 600 },
      findAccount: (_, sub) => {
        const claims = this.people.get(sub);
        return claims && { accountId: sub, claims: () => ({ ...claims, sub }) };
      },
      // As in a company, nobody is asked to consent.
      loadExistingGrant: async ({ oidc }) => {
        const grant = new oidc.provider.Grant({ clientId, accountId: oidc.session?.accountId });
        grant.addOIDCScope("openid profile email");
        await grant.save();
        return grant;
      },
    });
  }
}

function forge(token: string, changes: Claims, key: KeyObject): string {
  const [header, payload] = token.split(".");
  const claims = { ...(JSON.parse(Buffer.from(payload, "base64url").toString()) as Claims), ...changes };
  const signed = `${header}.${Buffer.from(JSON.stringify(claims)).toString("base64url")}`;
  return `${signed}.${sign("sha256", Buffer.from(signed), key).toString("base64url")}`;
}
