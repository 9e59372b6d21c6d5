name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

defaults:
  run:
    shell: bash

jobs:
  linux:
    # The package runs where the C library is at least as new as here.
    runs-on: ubuntu-22.04
    steps:
      - uses: actions/checkout@v4
      - run: rustup update stable
      - run: packaging/build-deb && packaging/build-tarball
      - run: mkdir packages && cp target/debian/*.deb target/*.tar.gz packages
      - uses: actions/upload-artifact@v4
        with:
          name: linux
          path: packages

  desktop:
    strategy:
      matrix:
        include:
          - { os: macos-latest, format: dmg, ending: dmg }
          - { os: windows-latest, format: nsis, ending: exe }
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v4
      - run: rustup update stable
      - run: cargo install --locked --version ^0.11 cargo-packager
      - run: cargo build --release --locked --package raceway --package raceway-cli
      - run: packaging/stage target/release/raceway-cli target/staged
      - run: cargo packager --config packaging/packager.toml --formats ${{ matrix.format }}
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.format }}
          path: target/packages/*.${{ matrix.ending }}

  draft:
    if: github.ref_type == 'tag'
    needs: [linux, desktop]
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - run: gh release create "$GITHUB_REF_NAME" --draft --repo "$GITHUB_REPOSITORY" ./*
        env:
          GH_TOKEN: ${{ github.token }}
