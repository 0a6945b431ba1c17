import { hash } from 'node:crypto';
import { type ConnectStep, MAX_TOKEN_CHARS } from '#contracts';

const STYLE = `
:root { color-scheme: light dark; font: 1rem/1.5 system-ui, sans-serif }
main { max-width: 30rem; margin: 12vh auto; padding: 0 1.25rem; overflow-wrap: anywhere }
h1 { font-size: 1.5rem; line-height: 1.25 }
label { display: block; font-weight: 600 }
input, button { box-sizing: border-box; min-height: 2.75rem; font: inherit }
input { width: 100%; margin: 0.25rem 0 1rem; padding: 0 0.75rem }
button { padding: 0 1.5rem; cursor: pointer }
[role=alert] { padding-left: 0.75rem; border-left: 0.25rem solid #d92d20 }`;
const STYLE_SOURCE = `'sha256-${hash('sha256', STYLE, 'base64')}'`;
/** What a policy can name as a source. It has no form for an IPv6 address. */
const PLAIN_ORIGIN = /^https?:\/\/[a-z0-9.-]+(:\d+)?$/;

export type PageStep = Exclude<ConnectStep, { type: 'redirect' }> | { type: 'unavailable' };

export interface Page {
  status: number;
  html: string;
  contentSecurityPolicy: string;
}

class Html {
  constructor(readonly text: string) {}
}

/** Escapes every value that it did not make itself. */
function markup(parts: TemplateStringsArray, ...values: (string | Html)[]): Html {
  const escape = (text: string): string => text.replace(/[&<>"']/g, (sign) => `&#${sign.charCodeAt(0)};`);
  return new Html(
    String.raw(
      { raw: parts },
      ...values.map((value) => (value instanceof Html ? value.text : escape(value))),
    ),
  );
}

const named = (name: string): Html => markup`<strong><bdi>${name}</bdi></strong>`;

function keyForm({ tenant, connector, problem }: Extract<PageStep, { type: 'key_form' }>): Html {
  return markup`<p>${named(tenant)} asks for your ${named(connector)} key, to act for you there. Go on only if you asked for this link.</p>
${problem ? markup`<p id="problem" role="alert">${problem}</p>` : ''}
<form method="post">
<label for="key">Key</label>
<input id="key" name="key" type="password" required maxlength="${String(MAX_TOKEN_CHARS)}" autocomplete="off"${problem ? markup` aria-invalid="true" aria-describedby="problem"` : ''}>
<button>Connect</button>
</form>`;
}

function contentOf(step: PageStep): [status: number, heading: string, body: Html] {
  switch (step.type) {
    case 'key_form':
      return [step.problem ? 400 : 200, `Connect ${step.connector}`, keyForm(step)];
    case 'connected':
      return [
        200,
        'Connected',
        markup`<p>${named(step.tenant)} can now use your ${named(step.connector)} account.</p><p>You can close this page.</p>`,
      ];
    case 'denied':
      return [
        403,
        'Not connected',
        markup`<p>Consent was denied, so ${named(step.tenant)} cannot use your ${named(step.connector)} account.</p><p>If you change your mind, open your link again.</p>`,
      ];
    case 'failed':
      return [
        502,
        'Not connected',
        markup`<p>Your ${named(step.connector)} account could not be connected to ${named(step.tenant)}.</p><p role="alert">${step.reason}.</p><p>Open your link again. If this comes back, pass the message on to ${named(step.tenant)}.</p>`,
      ];
    case 'invalid_link':
      return [
        404,
        'This link is no longer valid',
        markup`<p>It has been used, has expired or is incomplete. If you still need to connect, ask for a new one.</p>`,
      ];
    case 'invalid_callback':
      return [
        400,
        'This sign-in is not valid',
        markup`<p>It has already been used, has expired or did not start here. If you still need to connect, open your link again.</p>`,
      ];
    case 'unavailable':
      return [
        503,
        'Please try again',
        markup`<p>Something is wrong on our side. Wait a moment, then open your link again.</p>`,
      ];
  }
}

/** A browser applies `form-action` to the redirect that follows a form, too. */
function formTargetsOf(step: PageStep): string {
  if (step.type !== 'key_form') return "'none'";
  const { return_origin: origin } = step;
  if (!origin) return "'self'";
  return `'self' ${PLAIN_ORIGIN.test(origin) ? origin : new URL(origin).protocol}`;
}

export function pageOf(step: PageStep): Page {
  const [status, heading, body] = contentOf(step);
  const { text } = markup`<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${heading}</title>
<style>${new Html(STYLE)}</style>
</head>
<body><main><h1>${heading}</h1>
${body}
</main></body>
</html>
`;
  const policy = `default-src 'none'; style-src ${STYLE_SOURCE}; base-uri 'none'; frame-ancestors 'none'`;
  return { status, html: text, contentSecurityPolicy: `${policy}; form-action ${formTargetsOf(step)}` };
}
