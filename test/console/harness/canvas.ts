import type { Locator, Page } from 'playwright-core';

/** A node of the graph that is shown, by its title. */
export function nodeOn(page: Page, title: string): Locator {
  return page.locator(`.react-flow__node[aria-label^="${title}: "]`);
}

/** Waits until the node shows the text, such as its status. */
export function nodeShows(page: Page, title: string, text: string): Promise<void> {
  return nodeOn(page, title).getByText(text, { exact: true }).waitFor();
}

export function runIs(page: Page, status: string): Promise<void> {
  return page.getByRole('status', { name: 'Status of the run' }).getByText(status, { exact: true }).waitFor();
}

/** A field of a value, which `fill` by its label would confuse with the choice of its type. */
export function valueField(page: Page, name: string): Locator {
  return page.getByRole('textbox', { name, exact: true });
}

/** Draws an arrow with the mouse. */
export async function drawArrow(page: Page, from: string, to: string): Promise<void> {
  await nodeOn(page, from).locator('.source').hover();
  await page.mouse.down();
  const { x, y, width, height } = (await nodeOn(page, to).locator('.target').boundingBox())!;
  await page.mouse.move(x + width / 2, y + height / 2, { steps: 4 });
  await page.mouse.up();
}
