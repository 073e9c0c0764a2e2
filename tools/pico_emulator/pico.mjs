// A Raspberry Pi Pico: rp2040js, plus flash writes and the faults of a real Cortex-M0+.

import { Stopwatch } from './stopwatch.mjs';

const FLASH_START = 0x10000000;
const PROFILE_HALFWORDS = (264 * 1024 + 2 * 2 * 1024 * 1024) / 2;
const [FLAGS, BUDGET, CYCLES, MISSES, PROFILING] = [0, 1, 2, 3, 4]; // state_t in fast_core.c
const [ERASE, PROGRAM, NOTHING] = [0xf1, 0xf2, 0xf3];
const FLASH_ROUTINES = { RE: ERASE, RP: PROGRAM, IF: NOTHING, EX: NOTHING, FC: NOTHING, CX: NOTHING };
const FAULT_WARNINGS = /invalid memory address|undefined address|is not implemented yet/;
const IDLE_STEP_NANOS = 1e6;

export class Fault extends Error {}

const hex = (value) => `0x${(value >>> 0).toString(16).padStart(8, '0')}`;

export class Pico {
  // `fastCore` may be null, which leaves every instruction to rp2040js.
  constructor(rp2040js, fastCore, bootrom, flash, profiling) {
    const mcu = (this.mcu = new rp2040js.RP2040());
    mcu.loadBootrom(withFlashBreakpoints(bootrom));
    mcu.flash.set(flash);
    mcu.onBreak = (code) => this.#breakpoint(code);
    mcu.core.PC = FLASH_START;
    this.#addFaults();

    this.cycles = 0;
    this.state = new Uint32Array(5);
    this.profile = new Float64Array(profiling ? PROFILE_HALFWORDS : 1);
    this.fastCore = fastCore;
    fastCore?.attach(this.state, mcu.core.registers, mcu.bootrom, mcu.sram, mcu.flash, this.profile);
    new Stopwatch(
      mcu,
      () => ({ cycles: this.cycles, misses: this.state[MISSES] }),
      (running) => (this.state[PROFILING] = running && profiling ? 1 : 0),
    );
  }

  // Advances by at least `nanos` of the board's time, and returns how much of that it slept.
  advance(nanos) {
    const { core, clock } = this.mcu;
    const end = clock.nanos + nanos;
    let slept = 0;
    while (clock.nanos < end) {
      if (core.waiting) {
        const step = Math.min(clock.nextAlarm ? clock.nanosToNextAlarm : Infinity, IDLE_STEP_NANOS);
        clock.tick(step);
        slept += step;
      } else if (core.interruptsUpdated || !this.fastCore || !this.#runFast(end)) {
        this.pc = core.PC;
        const cycles = core.executeInstruction();
        if (this.state[PROFILING]) this.fastCore.charge(this.pc, cycles);
        this.#spend(cycles);
      }
    }
    return slept;
  }

  // Returns false if it stopped at an instruction that it cannot execute.
  #runFast(end) {
    const { state, mcu } = this;
    const { core, clock } = mcu;
    const until = Math.min(end, clock.nextAlarm?.nanos ?? end);
    const budget = Math.max(1, Math.ceil(((until - clock.nanos) * mcu.clkSys) / 1e9));
    state[FLAGS] = core.APSR >>> 28;
    state[BUDGET] = budget;
    this.fastCore.run();
    core.APSR = state[FLAGS] << 28;
    if (state[CYCLES]) this.#spend(state[CYCLES]);
    return state[CYCLES] >= budget;
  }

  #spend(cycles) {
    this.cycles += cycles;
    this.mcu.clock.tick(cycles * (1e9 / this.mcu.clkSys));
  }

  #fault(cause) {
    throw new Fault(`hard fault: ${cause} (pc ${hex(this.pc)}, lr ${hex(this.mcu.core.LR)})`);
  }

  #addFaults() {
    const { mcu } = this;
    const { core } = mcu;
    for (const [name, size] of [['readUint16', 2], ['readUint32', 4], ['writeUint16', 2], ['writeUint32', 4]]) {
      const access = mcu[name].bind(mcu);
      core[name] = (address, value) => {
        if (address % size) this.#fault(`unaligned ${size}-byte access to ${hex(address)}`);
        return access(address >>> 0, value);
      };
    }
    const jump = core.BXWritePC.bind(core);
    core.BXWritePC = (address) =>
      address & 1 ? jump(address) : this.#fault(`jump to ${hex(address)} without the Thumb bit`);
    const ignore = () => {};
    const warn = (_source, message) => FAULT_WARNINGS.test(message) && this.#fault(message);
    mcu.logger = { debug: ignore, info: ignore, warn, error: warn };
  }

  #breakpoint(code) {
    const { mcu } = this;
    const [offset, second, count] = mcu.core.registers;
    if (code === ERASE) {
      mcu.flash.fill(0xff, offset, offset + second);
    } else if (code === PROGRAM) {
      for (let i = 0; i < count; i++) mcu.flash[offset + i] &= mcu.readUint8(second + i);
    } else if (code !== NOTHING) {
      this.#fault('breakpoint or undefined instruction');
    }
  }
}

// rp2040js has no flash chip, so the boot ROM's flash routines become `bkpt CODE; bx lr`.
function withFlashBreakpoints(bootrom) {
  const halfwords = new Uint16Array(new Uint8Array(bootrom).buffer);
  for (let entry = halfwords[0x14 / 2] / 2; halfwords[entry]; entry += 2) {
    const code = FLASH_ROUTINES[String.fromCharCode(halfwords[entry] & 255, halfwords[entry] >> 8)];
    if (code) halfwords.set([0xbe00 | code, 0x4770], halfwords[entry + 1] >> 1);
  }
  return new Uint32Array(halfwords.buffer);
}
