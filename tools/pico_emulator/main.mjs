// Usage: node main.mjs SETTINGS.json. nn8_host/targets/pico.py writes the settings.
//
// With `command`, types it at the raw REPL, prints its output and exits. No input comes from
// outside, so the run repeats to the cycle. Without, serves the REPL on a loopback port.

import fs from 'node:fs';
import { createRequire } from 'node:module';
import net from 'node:net';
import { pathToFileURL } from 'node:url';
import { Fault, Pico } from './pico.mjs';

const SLICE_NANOS = 5e6;
const END_OF_TEXT = '\x04';

const settings = JSON.parse(fs.readFileSync(process.argv[2], 'utf8'));
const require = createRequire(import.meta.url);
const rp2040js = require(settings.rp2040js);
const fastCore = settings.fastCore ? require(settings.fastCore) : null;
const bootrom = fs.readFileSync(settings.bootrom);
const plugin = settings.plugin && (await import(pathToFileURL(settings.plugin))).default;

console.warn = () => {}; // rp2040js remarks on each register that it lacks, such as core 1's FIFO.

class Reset extends Error {}

class Board {
  constructor(flash, onOutput) {
    this.pico = new Pico(rp2040js, fastCore, bootrom, flash, settings.profile);
    const { mcu } = this.pico;
    this.input = [];
    this.serial = new rp2040js.USBCDC(mcu.usbCtrl);
    this.serial.onDeviceConnected = () => (this.connected = true);
    this.serial.onSerialData = (data) => onOutput(Buffer.from(data));
    mcu.peripherals[0x40058].onWatchdogTrigger = () => {
      throw new Reset('the board reset itself');
    };
    this.onExit = plugin?.(mcu, mcu.clock, settings.pluginOptions, rp2040js);
  }

  // Returns whether the board had nothing to do.
  runSlice(nanos) {
    while (this.connected && this.input.length && !this.serial.txFIFO.full) {
      this.serial.sendSerialByte(this.input.shift());
    }
    return this.pico.advance(nanos) > 0.9 * nanos && !this.input.length;
  }
}

async function runCommand() {
  // The raw REPL answers: banner, "OK", output, end of text, traceback, end of text, ">".
  let pending = '';
  let phase = 'banner';
  const board = new Board(fs.readFileSync(settings.flash), (data) => {
    pending += data.toString('latin1');
    if (phase === 'banner' && pending.includes('>OK')) {
      pending = pending.slice(pending.indexOf('>OK') + 3);
      phase = 'output';
    }
  });
  board.input.push(...Buffer.from(`\r\x01${settings.command}${END_OF_TEXT}`));
  const flushOutput = () => {
    const [output] = pending.split(END_OF_TEXT, 1);
    if (phase !== 'output' || !output) return;
    process.stdout.write(Buffer.from(output, 'latin1'));
    pending = pending.slice(output.length);
  };

  let failure;
  try {
    while (!pending.endsWith(`${END_OF_TEXT}>`)) {
      board.runSlice(SLICE_NANOS);
      flushOutput();
      await new Promise(setImmediate);
    }
    const parts = pending.split(END_OF_TEXT);
    process.stdout.write(Buffer.from(parts.slice(0, -2).join(END_OF_TEXT), 'latin1'));
    failure = Buffer.from(parts.at(-2), 'latin1');
  } catch (error) {
    if (!(error instanceof Fault || error instanceof Reset)) throw error;
    flushOutput();
    failure = error.message;
  }

  const { mcu, profile } = board.pico;
  if (typeof board.onExit === 'function') board.onExit();
  fs.writeFileSync(settings.flash, mcu.flash.subarray(0, fs.statSync(settings.flash).size));
  if (settings.profile) {
    fs.writeFileSync('profile', profile);
    fs.writeFileSync('sram', mcu.sram);
  }
  process.stderr.write(failure);
  process.exitCode = failure.length ? 1 : 0;
  mcu.pio.forEach((pio) => pio.stop()); // A state machine left running would keep Node alive.
  process.stdin.destroy();
}

function serve() {
  let client = null;
  let locked = false;
  const send = (data) => client?.write(data);
  let board = new Board(fs.readFileSync(settings.flash), send);
  const server = net.createServer({ noDelay: true }, (socket) => {
    client = socket;
    socket.on('data', (data) => data.forEach((byte) => board.input.push(byte)));
    socket.on('error', () => {});
    socket.on('close', () => client === socket && (client = null));
  });
  server.listen(0, '127.0.0.1', () => console.log(server.address().port));

  const step = () => {
    let idle = true;
    try {
      // After a hard fault a real board spins until its watchdog, if it has one running, bites.
      if (locked) board.pico.mcu.clock.tick(SLICE_NANOS);
      else idle = board.runSlice(1e6);
    } catch (error) {
      if (error instanceof Reset) {
        client?.destroy(); // As a real board's USB port goes away.
        board = new Board(board.pico.mcu.flash, send);
      } else if (!(error instanceof Fault)) throw error;
      locked = error instanceof Fault;
    }
    if (idle) setTimeout(step, 1);
    else setImmediate(step);
  };
  step();
}

process.stdin.on('end', () => process.exit(2)).resume(); // Whoever started us has gone.
if (settings.command) await runCommand();
else serve();
