version: "2"
linters:
  default: standard
  enable:
    - errorlint
    - gocritic
    - lll
    - misspell
    - nolintlint
    - revive
    - unconvert
    - unparam
  exclusions:
    rules:
      # A struct tag cannot be broken.
      - linters: [lll]
        source: 'help:"'
  settings:
    gocritic:
      disable-all: true
      enabled-checks: [initClause]
    lll:
      line-length: 130
      tab-width: 4
    staticcheck:
      # The json tags that declare properties have the option "required".
      checks: [all, -SA5008, -ST1000, -ST1003, -ST1016, -ST1020, -ST1021, -ST1022]
    revive:
      rules:
        - name: context-as-argument
          arguments: [{allowTypesBefore: "*testing.T"}]
        - name: error-return
        - name: exported
          arguments: [disableStutteringCheck]
        - name: indent-error-flow
        - name: package-comments
        - name: receiver-naming
        - name: superfluous-else
        - name: unreachable-code
        - name: unused-parameter
        - name: var-naming
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
