// Runs before each file of tests, and has its Toolbus keep files in a SeaweedFS of its own.
import { bucketSettings } from '../e2e/files/store-stage';
import { type Seaweed, startSeaweed } from './seaweed';

export let seaweed: Seaweed;

beforeAll(async () => {
  seaweed = await startSeaweed();
  Object.assign(bucketSettings, seaweed.settings);
});
afterAll(() => seaweed?.stop());
