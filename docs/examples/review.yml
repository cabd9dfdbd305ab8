# Reviews a pull request and posts the findings. Copy it to .github/workflows/, after reading ../pull-requests.md.
name: Review

# This event runs the workflow of your own branch, with your secrets, also for a fork.
# So no step may check out, install or run anything from the pull request.
on:
  pull_request_target:
    types: [opened, reopened, synchronize, labeled]

permissions: {}

jobs:
  review:
    # A fork is reviewed only when a maintainer adds the label "review", and only at the commit that it had then.
    if: >-
      (github.event.action == 'labeled' && github.event.label.name == 'review') ||
      (github.event.action != 'labeled' && github.event.pull_request.head.repo.full_name == github.repository)
    runs-on: ubuntu-latest
    timeout-minutes: 45
    permissions:
      contents: read
    outputs:
      exit-code: ${{ steps.review.outputs.exit-code }}
    env:
      BASE: ${{ github.event.pull_request.base.sha }}
      HEAD: ${{ github.event.pull_request.head.sha }}
    steps:
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - name: Install the hub, the agents and the sandbox
        env:
          # The hub is not on the npm registry. This is git+URL#COMMIT of its repository, or the URL of a tarball.
          HUB_SOURCE: ${{ vars.HUB_SOURCE }}
        run: |
          sudo apt-get update && sudo apt-get install --yes bubblewrap ripgrep
          sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
          npm install --global "${HUB_SOURCE:?Set the variable HUB_SOURCE}" @openai/codex @anthropic-ai/claude-code
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
          persist-credentials: false
      - name: Fetch the pull request, without checking it out
        env:
          GH_TOKEN: ${{ github.token }}
        run: git -c credential.helper='!gh auth git-credential' fetch origin "$BASE" "$HEAD"
      - name: Review
        id: review
        env:
          CODEX_API_KEY: ${{ secrets.CODEX_API_KEY }}
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
        run: |
          code=0
          local-agent-hub review --scope range --ref "$BASE...$HEAD" --agents codex,claude --min-reviewers 2 \
            --verify examine --fail-on high --format github > "$RUNNER_TEMP/review.json" || code=$?
          echo "exit-code=$code" >> "$GITHUB_OUTPUT"
          test -s "$RUNNER_TEMP/review.json"
      - uses: actions/upload-artifact@v4
        with:
          name: review
          path: ${{ runner.temp }}/review.json
          overwrite: true

  # The token that can write is in a job of its own, in which no agent runs.
  post:
    needs: review
    runs-on: ubuntu-latest
    timeout-minutes: 5
    permissions:
      pull-requests: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: review
      - name: Post the review
        env:
          GH_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.pull_request.number }}
        run: gh api "repos/$GITHUB_REPOSITORY/pulls/$NUMBER/reviews" --input review.json --silent
      - name: Fail if the review failed or found something severe
        env:
          EXIT_CODE: ${{ needs.review.outputs.exit-code }}
        run: test "$EXIT_CODE" = 0
