# The programs that Rove runs on. The launcher installs them into its cache folder.
name: rove
channels:
  - conda-forge
  - nodefaults
dependencies:
  - nodejs=24
  - postgresql=18
  - pgvector
  - temporalio-cli=1.7
  - bubblewrap # [linux]
  # Only .ci/run installs these, to test workflows and deployment files.
  - actionlint=1.7
  - shellcheck
  - jq
  - docker-compose
