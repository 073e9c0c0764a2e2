"""The robot's wiring and start-up. See docs/robot.md."""

import kws
from drive import Drive
from machine import WDT
from robot import Robot

MOTOR_PINS = (2, 3, 4, 5)
STOP_PIN = 15
MICROPHONE_PINS = (16, 17, 18)
WATCHDOG_MS = 1000


def main() -> None:
    drive = Drive(MOTOR_PINS, STOP_PIN)
    if drive.halted:
        # A watchdog cannot be turned off, so this is the way to a REPL that lasts.
        print("The stop button is down: not starting.")
        return
    with kws.I2SMicrophone(*MICROPHONE_PINS) as microphone:
        robot = Robot(microphone, drive)
        watchdog = WDT(timeout=WATCHDOG_MS)
        try:
            while True:
                word = robot.tick()
                watchdog.feed()
                if word is not None:
                    print(word)
        finally:
            drive.stop()


if __name__ == "__main__":
    main()
