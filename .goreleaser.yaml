# Builds the release archives. To try it without publishing: goreleaser release --snapshot --clean
version: 2
project_name: sieveline

builds:
  # The Go tool takes the version that `pipeline version` prints from the tag.
  - main: ./pipeline
    binary: pipeline
    env: [CGO_ENABLED=0]
    goos: [linux, darwin]
    goarch: [amd64, arm64]
    flags: [-buildvcs=true]
    ldflags: [-s -w]
    mod_timestamp: "{{ .CommitTimestamp }}"

archives:
  - formats: [tar.gz]
    wrap_in_directory: true
    files: [LICENSE, README*, docs/**]
