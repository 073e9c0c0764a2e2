"""This board, for scripts: `I2SMicrophone(**nn8_board.MICROPHONE)`."""

NAME = "ESP32"
CLOCK_HZ = 240_000_000
MICROPHONE = {"sck": 32, "ws": 25, "sd": 33}
