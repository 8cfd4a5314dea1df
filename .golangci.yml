version: "2"
run:
  allow-parallel-runners: true
linters:
  enable:
    - errorlint
    - misspell
    - nilerr
    - nolintlint
    - unconvert
    - usestdlibvars
  exclusions:
    presets:
      - std-error-handling
  settings:
    staticcheck:
      # ST1005 would forbid errors that end in a hint or start with a name.
      checks: [all, -ST1005, -QF1001, -QF1008]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
