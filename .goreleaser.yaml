version: 2

project_name: fencepost

before:
  hooks:
    - packaging/completions .cache/completions

builds:
  - main: ./cmd/fencepost
    goos: [linux]
    goarch: [amd64, arm64]
    env:
      - CGO_ENABLED=1
      - CC={{ if eq .Arch "arm64" }}aarch64{{ else }}x86_64{{ end }}-linux-gnu-gcc
    # Linked statically, so that it runs whatever C library a host has. Go itself then looks up hosts and users.
    tags: [netgo, osusergo]
    flags: [-trimpath]
    ldflags: ["-s -w -X main.version={{ .Version }} -linkmode=external -extldflags=-static"]
    mod_timestamp: "{{ .CommitTimestamp }}"

archives:
  # packaging/action/install downloads these by name.
  - name_template: "fencepost_{{ .Version }}_linux_{{ .Arch }}"
    wrap_in_directory: true
    files:
      - README.md
      - CHANGELOG.md
      - SECURITY.md
      - docs
      - schema/writ.schema.json
      - { src: .cache/completions/*, dst: completions }
      - { src: packaging/fencepost.apparmor, strip_parent: true }

nfpms:
  - formats: [deb]
    homepage: https://github.com/fencepost/fencepost
    maintainer: Fencepost <https://github.com/fencepost/fencepost>
    section: devel
    description: |-
      GitHub App that checks a coding model's work
      Label an issue, and a coding model works on it in a sandbox. The required
      check passes only when the host itself has seen the tests pass.
    dependencies: ["bubblewrap (>= 0.6.1)", "git (>= 1:2.34)", ca-certificates, passwd]
    suggests: [golang-go, python3-pip, npm, cargo, maven, default-jdk-headless]
    scripts:
      postinstall: packaging/deb/postinst
      preremove: packaging/deb/prerm
      postremove: packaging/deb/postrm
    contents:
      - { src: packaging/deb/fencepost.service, dst: /usr/lib/systemd/system/fencepost.service }
      - { src: packaging/deb/fencepost-admin, dst: /usr/sbin/fencepost-admin }
      - { src: packaging/deb/config.yaml, dst: /etc/fencepost/config.yaml, type: config, file_info: { mode: 0600 } }
      - { src: packaging/deb/environment, dst: /etc/fencepost/environment, type: config, file_info: { mode: 0600 } }
      - { src: packaging/fencepost.apparmor, dst: /usr/share/fencepost/fencepost.apparmor }
      - { src: .cache/completions/fencepost.bash, dst: /usr/share/bash-completion/completions/fencepost }
      - { src: .cache/completions/fencepost.zsh, dst: /usr/share/zsh/vendor-completions/_fencepost }
      - { src: .cache/completions/fencepost.fish, dst: /usr/share/fish/vendor_completions.d/fencepost.fish }
      - { src: README.md, dst: /usr/share/doc/fencepost/README.md }
      - { src: CHANGELOG.md, dst: /usr/share/doc/fencepost/CHANGELOG.md }
      - { src: SECURITY.md, dst: /usr/share/doc/fencepost/SECURITY.md }
      - { src: schema/writ.schema.json, dst: /usr/share/doc/fencepost/schema/writ.schema.json }
      - { src: docs, dst: /usr/share/doc/fencepost/docs, type: tree }

checksum:
  name_template: checksums.txt

changelog:
  disable: true

release:
  header: See [CHANGELOG.md](https://github.com/fencepost/fencepost/blob/{{ .Tag }}/CHANGELOG.md).
  prerelease: auto
