export const RELEASE_WORKFLOW = `# Releases rove-plugin.json whenever its version changes on the default branch.
# One run makes both the tag and the release, because a tag made by a workflow starts no other.
name: Release the plugin

on:
  push:
    branches-ignore: ["rove/aip-*"]
    paths: [rove-plugin.json]
  workflow_dispatch:

permissions: {}

# By commit: in a shared group, GitHub would cancel a waiting run and its version would be skipped.
concurrency: plugin-release-\${{ github.sha }}

jobs:
  release:
    # Never skipped: Rove goes by a commit's newest run, and any branch that reaches the commit starts one.
    runs-on: ubuntu-latest
    timeout-minutes: 10
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
          persist-credentials: false

      - name: Tag this commit and publish its manifest
        shell: bash
        env:
          GH_TOKEN: \${{ github.token }}
          GH_REPO: \${{ github.repository }}
          DEFAULT_BRANCH: \${{ github.event.repository.default_branch }}
          BEFORE: \${{ github.event.before }}
        run: |
          file=rove-plugin.json
          fail() { echo "::error::$1"; exit 1; }
          pass() { echo "::notice::$1"; exit 0; }
          is_elsewhere() { [ "$GITHUB_REF" != "refs/heads/$DEFAULT_BRANCH" ]; }

          if is_elsewhere && ! git merge-base --is-ancestor "$GITHUB_SHA" "refs/remotes/origin/$DEFAULT_BRANCH"; then
            pass "This commit is not on the default branch, so nothing is released."
          fi

          # The commit's own bytes: a checked-out file may have had its line endings changed.
          asset="$RUNNER_TEMP/$file"
          git cat-file blob "$GITHUB_SHA:$file" > "$asset"

          version=$(jq -r .version "$asset") || fail "$file is not valid JSON."
          number='(0|[1-9][0-9]*)'
          [[ $version =~ ^$number\\.$number\\.$number$ ]] || fail "The version must look like 1.0.0."
          tag="v$version"

          previous=$(git cat-file blob "\${BEFORE:-none}:$file" 2>/dev/null | jq -r .version) || previous=
          [ "$previous" != "$version" ] || pass "The version is still $version, so nothing is released."

          tagged=$(git rev-parse --quiet --verify "refs/tags/$tag^{commit}") || tagged=
          if is_elsewhere && [ -n "$BEFORE" ] && [ "$tagged" != "$GITHUB_SHA" ]; then
            pass "A push to another branch begins no release."
          fi

          # Each step below first looks at what an earlier run did, so running again is safe.
          if [ -n "$tagged" ]; then
            [ "$tagged" = "$GITHUB_SHA" ] || fail "$tag belongs to another commit. Raise the version."
          else
            gh api "repos/$GH_REPO/git/refs" --silent -f "ref=refs/tags/$tag" -f "sha=$GITHUB_SHA"
          fi

          if ! release=$(gh release view "$tag" --json isDraft,assets 2>/dev/null); then
            gh release create "$tag" --verify-tag --draft --title "$tag" --notes "Version $version."
            release='{"isDraft": true, "assets": []}'
          fi

          # Rove pins a published asset by its id, so that one is compared and never replaced.
          is_published='(.isDraft | not) and any(.assets[]; .name == "rove-plugin.json")'
          if jq -e "$is_published" <<< "$release" > /dev/null; then
            gh release download "$tag" --pattern "$file" --output "$asset.released" --clobber
            cmp "$asset" "$asset.released" || fail "$tag has another $file. Raise the version."
          else
            gh release upload "$tag" "$asset" --clobber
          fi
          gh release edit "$tag" --draft=false --prerelease=false
`;
