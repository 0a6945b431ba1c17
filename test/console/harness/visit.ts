import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Browser, Page } from 'playwright-core';
import { PROJECT_ROOT, until } from '#testing';

const LAPTOP = { width: 1366, height: 768 };
const PHONE = { width: 390, height: 1400 };
const TIMEOUT_MS = 60_000;
const SCREENSHOTS = join(PROJECT_ROOT, '.cache/console');
const AXE = readFileSync(require.resolve('axe-core/axe.min.js'), 'utf8');
const RUN_AXE = `axe.run({ resultTypes: ['violations'], preload: false }).then(({ violations }) => violations
  .filter(({ impact }) => impact === 'serious' || impact === 'critical')
  .flatMap(({ id, nodes }) => nodes.map((node) => [id, node.html.slice(0, 200), node.failureSummary].join(' | '))))`;
const RECORD_TOASTS = `window.toastTexts = new Set();
  new MutationObserver(() => document.querySelectorAll('.toast').forEach((toast) => toastTexts.add(toast.textContent)))
    .observe(document, { childList: true, subtree: true })`;

/** One browser profile with one page, and everything that has gone wrong in it. */
export class Visit {
  private readonly faults: string[] = [];
  private readonly allowedErrors: RegExp[] = [];
  /** Each 404 that met a refresh, which nothing can keep from racing a deletion. */
  private readonly lateRefreshes: string[] = [];
  private readonly origins: Set<string>;

  private constructor(
    readonly page: Page,
    url: string,
  ) {
    this.origins = new Set([new URL(url).origin]);
  }

  static async begin(browser: Browser, url: string): Promise<Visit> {
    const context = await browser.newContext({
      baseURL: url,
      viewport: LAPTOP,
      reducedMotion: 'reduce',
      permissions: ['clipboard-read', 'clipboard-write'],
    });
    context.setDefaultTimeout(TIMEOUT_MS);
    const visit = new Visit(await context.newPage(), url);
    context.on('weberror', (thrown) => visit.faults.push(`Uncaught: ${thrown.error().stack}`));
    context.on('console', (message) => {
      if (message.type() === 'error') visit.faults.push(`${message.text()} (${message.location().url})`);
    });
    context.on('response', (response) => {
      if (response.status() === 404 && response.request().headers()['toolbus-priority'] === 'low')
        visit.lateRefreshes.push(response.url());
    });
    // A violation that a script catches, such as a trial of eval, is not logged.
    await context.addInitScript(`addEventListener('securitypolicyviolation', (event) =>
      console.error('Policy violation', event.violatedDirective, event.blockedURI, event.sourceFile))`);
    await context.addInitScript(RECORD_TOASTS);
    await context.route(
      ({ origin }) => !visit.origins.has(origin),
      (route) => {
        visit.faults.push(`Request to another origin: ${route.request().url()}`);
        return route.abort();
      },
    );
    return visit;
  }

  /** Chromium logs each refused request as an error. Name the statuses, or other errors, that the journey provokes. */
  allowErrors(...expected: (number | RegExp)[]): void {
    const patterns = expected.map((one) => (typeof one === 'number' ? new RegExp(`status of ${one} `) : one));
    this.allowedErrors.push(...patterns);
  }

  /** For a server of the test's own, such as one that holds an image. */
  allowOrigin(url: string): void {
    this.origins.add(new URL(url).origin);
  }

  /** Waits until the text is shown. */
  async sees(text: string | RegExp): Promise<void> {
    await this.page.getByText(text).filter({ visible: true }).first().waitFor();
  }

  /** Waits until a toast has shown the text since the page was loaded. It may have gone by now. */
  async wasTold(text: string): Promise<void> {
    await until(`the toast "${text}"`, async () =>
      (await this.page.evaluate<string>('[...toastTexts].join()')).includes(text),
    );
  }

  /** Waits until no part of the page is still a spinner. */
  async hasLoaded(): Promise<void> {
    await this.page.waitForFunction(() => !document.querySelector('.loading'));
  }

  /** In light and in dark: takes a screenshot, and fails on any serious or critical finding of axe. */
  async inspect(name: string): Promise<void> {
    await this.hasLoaded();
    if (!(await this.page.evaluate("'axe' in window"))) await this.page.evaluate(AXE);
    const findings: Record<string, unknown> = {};
    for (const colorScheme of ['dark', 'light'] as const) {
      await this.page.emulateMedia({ colorScheme });
      await this.screenshot(`${name}-${colorScheme}`);
      findings[colorScheme] = await this.page.evaluate(RUN_AXE);
    }
    expect(findings).toEqual({ dark: [], light: [] });
  }

  /** Also at a phone's width, where nothing may reach past the screen. */
  async inspectWithPhone(name: string): Promise<void> {
    const { page } = this;
    await this.inspect(name);
    await page.setViewportSize(PHONE);
    await this.screenshot(`${name}-phone`);
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBeLessThanOrEqual(PHONE.width);
    // What the header or its title cuts off does not widen the document.
    const header = page.locator('.page-header, .page-header h1');
    const overflows = await header.evaluateAll((parts) =>
      parts.map((part) => part.scrollWidth - part.clientWidth),
    );
    expect([name, overflows]).toEqual([name, [0, 0]]);
    await page.setViewportSize(LAPTOP);
  }

  async screenshot(name: string): Promise<void> {
    await this.page.screenshot({ path: join(SCREENSHOTS, `${name}.png`), caret: 'initial' });
  }

  /** Gives the faults. Its last screenshot shows where a failed journey stood. */
  async close(): Promise<string[]> {
    const test = expect.getState().currentTestName ?? '';
    await this.screenshot(`last/${test.replace(/\W+/g, '-').slice(0, 80)}`);
    await this.page.context().close();
    return this.takeFaults();
  }

  takeFaults(): string[] {
    const isLateRefresh = (fault: string): boolean =>
      fault.includes('status of 404 ') && this.lateRefreshes.some((url) => fault.endsWith(`(${url})`));
    return this.faults
      .splice(0)
      .filter((fault) => !isLateRefresh(fault) && !this.allowedErrors.some((allowed) => allowed.test(fault)));
  }
}
