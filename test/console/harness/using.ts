const fakes: { stop(): Promise<void> }[] = [];
afterEach(() => Promise.all(fakes.splice(0).map((fake) => fake.stop())));

/** Stops the fake when the test has ended. */
export async function using<Fake extends { stop(): Promise<void> }>(starting: Promise<Fake>): Promise<Fake> {
  fakes.push(await starting);
  return starting;
}
