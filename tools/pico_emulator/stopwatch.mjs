// Registers, at an address that a real RP2040 does not use, through which scripts count cycles.
// nn8_host/targets/board/clock_pico.py is their driver.

const BLOCK = 0x18004;
const [LOW, HIGH, MISSES] = [4, 8, 12];
const SMALL_INT = 2 ** 30; // Anything larger would make MicroPython allocate.

export class Stopwatch {
  constructor(mcu, counters, onChange) {
    this.counters = counters;
    this.onChange = onChange;
    this.started = this.stopped = counters();
    mcu.peripherals[BLOCK] = this;
  }

  writeUint32Atomic(_offset, running) {
    this[running ? 'started' : 'stopped'] = this.counters();
    this.onChange(running);
  }

  readUint32(offset) {
    const cycles = this.stopped.cycles - this.started.cycles;
    return {
      [LOW]: cycles % SMALL_INT,
      [HIGH]: Math.floor(cycles / SMALL_INT),
      [MISSES]: this.stopped.misses - this.started.misses,
    }[offset];
  }
}
