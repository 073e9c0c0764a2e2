"""The motors and their limits. Nothing here listens, so no model can override it."""

from machine import PWM, Pin

SPEED_CAP_PERCENT = 50
LONGEST_MOVE_MS = 5000
PWM_HZ = 20_000


class Drive:
    """Two motors on a driver with two inputs for each, such as the DRV8833.

    `pins` are left forward, left back, right forward and right back. Pulling `stop_pin` low stops
    the motors at once and until the board is reset.
    """

    def __init__(self, pins: "tuple[int, int, int, int]", stop_pin: int) -> None:
        self._inputs = tuple(PWM(Pin(pin), freq=PWM_HZ, duty_u16=0) for pin in pins)
        self._left_ms = 0
        self.halted = False
        self._button = Pin(stop_pin, Pin.IN, Pin.PULL_UP)
        try:
            self._button.irq(self._halt, Pin.IRQ_FALLING, hard=True)
        except TypeError:  # An ESP32 has soft interrupts only.
            self._button.irq(self._halt, Pin.IRQ_FALLING)
        self.tick(0)

    def move(self, left: int, right: int, ms: int) -> None:
        """Speeds are percentages, negative for backwards."""
        if self.halted:
            return
        self._left_ms = min(ms, LONGEST_MOVE_MS)
        self._set(0, left)
        self._set(1, -left)
        self._set(2, right)
        self._set(3, -right)
        if self.halted:  # The button may have interrupted those lines.
            self.stop()

    def stop(self) -> None:
        self._left_ms = 0
        for pwm in self._inputs:
            pwm.duty_u16(0)

    def tick(self, elapsed_ms: int) -> None:
        """Call this from the loop, so that every move comes to an end."""
        if not self._button.value():
            self.halted = True
        self._left_ms -= elapsed_ms
        if self._left_ms <= 0 or self.halted:
            self.stop()

    def _set(self, index: int, percent: int) -> None:
        self._inputs[index].duty_u16(65535 * min(max(percent, 0), SPEED_CAP_PERCENT) // 100)

    def _halt(self, pin: Pin) -> None:
        self.halted = True
        self.stop()
