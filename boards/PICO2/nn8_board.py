"""This board, for scripts: `I2SMicrophone(**nn8_board.MICROPHONE)`."""

NAME = "Pico 2"
CLOCK_HZ = 150_000_000
MICROPHONE = {"sck": 16, "ws": 17, "sd": 18}
