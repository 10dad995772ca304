version: "2"
linters:
  default: standard
  enable: [forbidigo]
  settings:
    forbidigo:
      forbid:
        - {pattern: '^rapid\.(Check|MakeCheck)$', msg: 'use property.Check, which is seeded'}
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt]
