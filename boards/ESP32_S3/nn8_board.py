"""This board, for scripts: `I2SMicrophone(**nn8_board.MICROPHONE)`."""

NAME = "ESP32-S3"
CLOCK_HZ = 240_000_000
MICROPHONE = {"sck": 4, "ws": 5, "sd": 6}
