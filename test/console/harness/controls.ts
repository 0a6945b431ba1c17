import type { Locator, Page } from 'playwright-core';
import { until } from '#testing';

type Within = Page | Locator;

export const press = (within: Within, name: string): Promise<void> =>
  within.getByRole('button', { name, exact: true }).click();

export const follow = (within: Within, name: string): Promise<void> =>
  within.getByRole('link', { name, exact: true }).first().click();

export const fill = (within: Within, label: string, text: string): Promise<void> =>
  within.getByLabel(label, { exact: true }).fill(text);

export const showTab = (page: Page, name: string): Promise<void> =>
  page.getByRole('tab', { name, exact: true }).click();

/** Sends a message in the playground. */
export async function say({ page }: { page: Page }, text: string): Promise<void> {
  const message = page.getByRole('textbox', { name: 'Message' });
  await message.fill(text);
  // A reply can stream in before the last message's request is answered, and until then Enter does nothing.
  await page.getByRole('button', { name: 'Send', exact: true, disabled: false }).waitFor();
  await message.press('Enter');
}

export const turnsEnded = ({ page }: { page: Page }, count: number): Promise<void> =>
  page
    .getByRole('button', { name: 'Fork from here' })
    .nth(count - 1)
    .waitFor();

export async function choose(page: Page, menu: string, item: string): Promise<void> {
  await press(page, menu);
  await page.getByRole('menuitem', { name: item }).click();
}

/** Presses a button of the dialog, and waits until that has closed. */
export async function submit(page: Page, button: string): Promise<void> {
  await press(page.getByRole('dialog'), button);
  await page.getByRole('dialog').waitFor({ state: 'detached' });
}

/** Waits until one column of the table holds these texts. The first is 1. */
export async function columnShows(page: Page, column: number, texts: string[]): Promise<void> {
  const cells = page.locator(`tbody td:nth-child(${column})`);
  await until(
    `rows for ${texts}`,
    async () => JSON.stringify(await cells.allTextContents()) === JSON.stringify(texts),
  );
}
