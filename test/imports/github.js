const { readFileSync } = require('node:fs');
const { resolve } = require('node:path');

const DOCUMENT = '@octokit/openapi/generated/api.github.com.json';

/** What a user might ask, and the id of the operation that does it. Both were written by a model. */
const REQUESTS = [
  ['Open an issue in acme/shop about the broken checkout button', 'issues/create'],
  ['Please merge pull request 42 in acme/shop', 'pulls/merge'],
  ['Which pull requests are open in the shop repository?', 'pulls/list'],
  ['Add the label bug to issue 7', 'issues/add-labels'],
  ['Comment on issue 7 that we are working on it', 'issues/create-comment'],
  ['What is the latest release of acme/shop?', 'repos/get-latest-release'],
  ['Create a new release for tag v2 with short notes', 'repos/create-release'],
  ['Delete the repository acme/old-site', 'repos/delete'],
  ['Show me the branches of acme/shop', 'repos/list-branches'],
  ['Fork acme/shop into my account', 'repos/create-fork'],
  ['Re-run the failed jobs of workflow run 981', 'actions/re-run-workflow-failed-jobs'],
  ['Cancel the workflow run that is stuck', 'actions/cancel-workflow-run'],
  ['Who are the members of the acme organization?', 'orgs/list-members'],
  ['Add our new designer as a collaborator on the shop repository', 'repos/add-collaborator'],
  ['Make a secret gist out of this snippet', 'gists/create'],
  ['Star the acme/shop repository for me', 'activity/star-repo-for-authenticated-user'],
  ['Mark all my notifications as read', 'activity/mark-notifications-as-read'],
  ['Search the code for uses of parseInvoice', 'search/code'],
  ['Get the README of acme/shop', 'repos/get-readme'],
  ['Compare the two commits and tell me what changed', 'repos/compare-commits'],
  ['Are there any Dependabot alerts in our shop repository?', 'dependabot/list-alerts-for-repo'],
  ['Set up a webhook on the repository that posts pushes to our server', 'repos/create-webhook'],
  ['Ask the platform team to review pull request 42', 'pulls/request-reviewers'],
  ['Create a milestone for the spring launch', 'issues/create-milestone'],
  ['How much of my rate limit is left?', 'rate-limit/get'],
  ['Which files does pull request 42 change?', 'pulls/list-files'],
  ['Close issue 7, it is fixed', 'issues/update'],
  ['Lock the conversation on issue 9', 'issues/lock'],
  ['Rename the branch master to main', 'repos/rename-branch'],
  ['What languages is acme/shop written in?', 'repos/list-languages'],
].map(([text, operation]) => ({ text, operation }));

/** GitHub's OpenAPI document, from a folder in which its package is installed. */
const readGitHubDocument = (folder) => readFileSync(resolve(folder, 'node_modules', DOCUMENT));

module.exports = { readGitHubDocument, REQUESTS };
