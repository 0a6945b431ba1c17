import { INTERACTION_PATH } from './oidc-pages';

export interface VisitedPage {
  url: string;
  status: number;
  /** Where it redirects to. */
  location?: string;
  text: string;
}

const MOST_STEPS = 20;
const PAGE_TIMEOUT_MS = 60_000;

/** As much of a browser as consent needs: cookies for each origin, and the provider's two forms. */
export class ConsentBrowser {
  private readonly cookies = new Map<string, Map<string, string>>();

  constructor(private readonly issuer: string) {}

  /** Follows `link` through login and consent. Gives the URL that the provider sends the user back to. */
  async decide(link: string, account: string, decision: 'allow' | 'deny'): Promise<string> {
    let page = await this.open(link);
    for (let step = 0; step < MOST_STEPS; step++) {
      const isAtProvider = page.url.startsWith(`${this.issuer}/`);
      if (page.location) {
        if (isAtProvider && !page.location.startsWith(`${this.issuer}/`)) return page.location;
        page = await this.open(page.location);
      } else if (page.status === 200 && page.url.startsWith(this.issuer + INTERACTION_PATH)) {
        page = await this.open(page.url, { account, decision });
      } else break;
    }
    throw new Error(`Consent stopped at ${page.url} with ${page.status}: ${page.text}`);
  }

  /** Follows no redirect. */
  async open(url: string, form?: Record<string, string>): Promise<VisitedPage> {
    const { origin } = new URL(url);
    const cookies = this.cookies.get(origin) ?? new Map<string, string>();
    this.cookies.set(origin, cookies);
    const response = await fetch(url, {
      redirect: 'manual',
      headers: { accept: 'text/html', cookie: [...cookies.values()].join('; ') },
      signal: AbortSignal.timeout(PAGE_TIMEOUT_MS),
      ...(form && { method: 'POST', body: new URLSearchParams(form) }),
    });
    for (const cookie of response.headers.getSetCookie()) {
      cookies.set(cookie.split('=', 1)[0]!, cookie.split(';', 1)[0]!);
    }
    const location = response.headers.get('location');
    const page = { url, status: response.status, text: await response.text() };
    return location ? { ...page, location: new URL(location, url).href } : page;
  }
}
