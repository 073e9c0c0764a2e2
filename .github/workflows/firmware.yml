name: Firmware

on:
  workflow_dispatch:
  push:
    tags: ["v*"]

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        board: [PICO, PICO_W, PICO2, ESP32, ESP32_S3, ESP32_C3]
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - run: make .venv/installed
      - name: Install ESP-IDF
        if: startsWith(matrix.board, 'ESP32')
        run: |
          git clone --depth 1 --branch v5.4 --recursive --shallow-submodules \
            https://github.com/espressif/esp-idf.git "$HOME/esp-idf"
          "$HOME/esp-idf/install.sh" esp32,esp32s3,esp32c3
      - name: Build
        shell: bash
        run: |
          if [ -d "$HOME/esp-idf" ]; then source "$HOME/esp-idf/export.sh"; fi
          make firmware BOARD=${{ matrix.board }}
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.board }}
          path: |
            build/firmware/${{ matrix.board }}/firmware.uf2
            build/firmware/${{ matrix.board }}/firmware.bin
