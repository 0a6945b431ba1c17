name: Agents

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

jobs:
  release:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    # Pull requests use a tenant of their own, so that their drafts and suites never reach production.
    environment: ${{ github.event_name == 'push' && 'production' || 'staging' }}
    # Each job replaces the saved suite, so a tenant takes one job at a time.
    concurrency: toolbus-${{ github.event_name }}
    env:
      TOOLBUS_URL: ${{ vars.TOOLBUS_URL }}
      TOOLBUS_API_KEY: ${{ secrets.TOOLBUS_API_KEY }}
      TOOLBUS_ACTOR: ${{ github.actor }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - name: Install the command
        env:
          TOOLBUS_PACKAGE: ${{ vars.TOOLBUS_PACKAGE }}
          TOOLBUS_API_KEY: ''
        run: |
          npm install --prefix "$RUNNER_TEMP/toolbus" "${TOOLBUS_PACKAGE:?}"
          echo "$RUNNER_TEMP/toolbus/node_modules/.bin" >> "$GITHUB_PATH"
      - name: Save a draft
        run: toolbus apply definitions --draft
      # The next steps name the version, as somebody may save another draft meanwhile. Applying again adds none.
      - name: Note its version
        run: |
          toolbus apply definitions --draft --json > applied.json
          version=$(node -p "require('./applied.json').changes.find((c) => c.kind === 'agent' && c.name === 'support').version")
          echo "AGENT_VERSION=$version" >> "$GITHUB_ENV"
      - name: Test it
        run: toolbus test definitions --agent-version "$AGENT_VERSION" --repeats 3 --junit junit.xml
      - name: Publish it
        if: github.event_name == 'push'
        run: toolbus publish support --version "$AGENT_VERSION" --suite refunds
      - name: Keep the report
        if: always()
        uses: actions/upload-artifact@v4
        with:
          name: junit
          path: junit.xml
