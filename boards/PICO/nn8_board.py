"""This board, for scripts: `I2SMicrophone(**nn8_board.MICROPHONE)`."""

NAME = "Pico"
CLOCK_HZ = 125_000_000
MICROPHONE = {"sck": 16, "ws": 17, "sd": 18}
