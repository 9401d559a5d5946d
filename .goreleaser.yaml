version: 2
project_name: kloi

before:
  hooks:
    - sh -c 'mkdir -p .completions && for shell in bash zsh fish; do go run ./cmd/kloi completions $shell > .completions/kloi.$shell; done'

builds:
  - &build
    id: kloi
    main: ./cmd/kloi
    binary: kloi
    env: [CGO_ENABLED=0]
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
    flags: [-trimpath]
    ldflags: ["-s -w -X main.version={{.Version}}"]
    mod_timestamp: "{{.CommitTimestamp}}"
  - <<: *build
    id: kloi-server
    main: ./cmd/kloi-server
    binary: kloi-server

archives:
  - formats: [tar.gz]
    format_overrides:
      - goos: windows
        formats: [zip]
    files:
      - README.md
      - NOTICE
      - docs/*.md
      - examples/platform/*.*ml
      - examples/platform/config.star
      - src: .completions/*
        dst: completions
        strip_parent: true

checksum:
  name_template: checksums.txt

changelog:
  disable: true
