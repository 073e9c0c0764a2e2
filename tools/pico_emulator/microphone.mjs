// A plug-in that plays a recording into the emulated Pico, through an I2S microphone or an ADC pin,
// and logs what it does with its output pins. nn8_build/simulated_microphone.py has the options.

import fs from 'node:fs';

const NANOS_PER_SAMPLE = 62_500;
const NANOS_PER_LOG = 10e6;

export default function (mcu, clock, options, { GPIOPinState }) {
  const data = fs.readFileSync(options.readings);
  let played = 0;
  const nextReading = () => data.readInt32LE(Math.min(4 * played++, data.length - 4));

  mcu.pio.forEach((pio) => tieToClock(pio, mcu, clock));
  if (options.i2s) {
    wireI2s(options.i2s.map((pin) => mcu.gpio[pin]), nextReading, GPIOPinState);
  } else {
    const convert = mcu.adc.onADCRead;
    mcu.adc.onADCRead = (channel) => {
      mcu.adc.channelValues[options.adc - 26] = nextReading();
      convert(channel);
    };
  }

  for (const [pin, lowFrom] of Object.entries(options.buttons)) {
    mcu.gpio[pin].setInputValue(true);
    every(clock, 1e6, () => mcu.gpio[pin].setInputValue(lowFrom === null || played < lowFrom));
  }

  const meters = options.watch.map((pin) => dutyMeter(mcu.gpio[pin], clock, GPIOPinState));
  const log = [];
  every(clock, NANOS_PER_LOG, () => log.push([played, ...meters.map((meter) => meter())]));
  return () => fs.writeFileSync(options.log, JSON.stringify(log));
}

function every(clock, nanos, action) {
  const alarm = clock.createAlarm(() => {
    action();
    alarm.schedule(nanos);
  });
  alarm.schedule(nanos);
}

// rp2040js steps PIO on the host's time. Here each machine gets its share of the board's, half a
// sample at a time, which its FIFO can hold.
function tieToClock(pio, mcu, clock) {
  const nanos = NANOS_PER_SAMPLE / 2;
  const credits = pio.machines.map(() => 0);
  pio.run = () => {
    pio.run = () => {};
    every(clock, nanos, () =>
      pio.machines.forEach((machine, index) => {
        if (!machine.enabled) return;
        credits[index] += (nanos * mcu.clkSys) / 1e9 / (machine.clockDivInt + machine.clockDivFrac / 256);
        for (; credits[index] >= 1; credits[index]--) {
          machine.step();
          pio.checkChangedPins();
        }
      }),
    );
  };
}

// A microphone on the left channel: its top bit follows one clock after WS falls.
function wireI2s([sck, ws, sd], nextReading, GPIOPinState) {
  let wasRight = true;
  let word = 0;
  sck.addListener((state) => {
    if (state === GPIOPinState.High) {
      const isRight = ws.outputValue;
      if (isRight !== wasRight) word = isRight ? 0 : nextReading();
      wasRight = isRight;
    } else {
      if (sd.inputValue !== word < 0) sd.setInputValue(word < 0);
      word <<= 1;
    }
  });
}

// Returns a function that gives the share of the time since its last call that the pin was high.
function dutyMeter(pin, clock, GPIOPinState) {
  let [isHigh, since, highNanos] = [false, 0, 0];
  const settle = () => {
    if (isHigh) highNanos += clock.nanos - since;
    since = clock.nanos;
  };
  pin.addListener((state) => {
    settle();
    isHigh = state === GPIOPinState.High;
  });
  return () => {
    settle();
    const duty = highNanos / NANOS_PER_LOG;
    highNanos = 0;
    return duty;
  };
}
