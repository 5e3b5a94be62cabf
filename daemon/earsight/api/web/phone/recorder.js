// An audio worklet that gives the microphone's audio as 16-bit samples, 20 ms at a time.

class Recorder extends AudioWorkletProcessor {
  #block = new Int16Array(Math.round(sampleRate / 50));
  #filled = 0;

  process([[samples = []]]) {
    for (const sample of samples) {
      this.#block[this.#filled++] = Math.max(-1, Math.min(1, sample)) * 32767;
      if (this.#filled === this.#block.length) {
        this.port.postMessage(this.#block.buffer);
        this.#filled = 0;
      }
    }
    return true;
  }
}

registerProcessor("recorder", Recorder);
