// The browser's microphone, speaker and camera.

const SPEAKER_RATE = 24_000;
const CUSHION_S = 0.05;
const LONGEST_SIDE = 1600; // enough for small print; the daemon scales it down for the rest

const SENSORS = {
  mic: { noun: "microphone", audio: { channelCount: 1, echoCancellation: true } },
  camera: {
    noun: "camera",
    video: { facingMode: "environment", width: LONGEST_SIDE, frameRate: 10 },
  },
};

const REFUSALS = {
  NotAllowedError: (noun) => `The ${noun} is not allowed. Allow it for this site in the browser.`,
  NotFoundError: (noun) => `This device has no ${noun}.`,
  NotReadableError: (noun) => `Another app is using the ${noun}.`,
};

// Each part is opened by itself, so one that is refused or taken away leaves the others working.
export class Media {
  #in = new AudioContext();
  #out = new AudioContext({ sampleRate: SPEAKER_RATE }); // at its own rate, pieces join cleanly
  #tracks = new Map();
  #playing = new Set();
  #nextSample = 0;
  #muted = false;
  #releases = 0;
  #parts;
  #video;
  #onSound;
  #onChange;
  #recorder;
  #source;

  // Why each part that was wanted is not in use.
  faults = new Map();
  isOpen = false;

  // Make it in a click: a browser starts no audio otherwise.
  constructor(parts, video, onSound, onChange) {
    [this.#parts, this.#video, this.#onSound, this.#onChange] = [parts, video, onSound, onChange];
    this.#in.onstatechange = this.#out.onstatechange = onChange;
  }

  async open() {
    this.release();
    const releases = this.#releases;
    for (const part of this.#parts.filter((part) => part in SENSORS)) {
      const { noun, ...constraints } = SENSORS[part];
      try {
        const stream = await navigator.mediaDevices.getUserMedia(constraints);
        if (releases !== this.#releases) return stream.getTracks()[0].stop();
        await this.#take(part, stream);
        this.faults.delete(part);
      } catch (error) {
        this.#lose(part, REFUSALS[error.name]?.(noun) ?? `The ${noun} failed: ${error.message}`);
      }
      if (releases !== this.#releases) return;
    }
    this.isOpen = true;
    this.resume();
  }

  async #take(part, stream) {
    const [track] = stream.getTracks();
    this.#tracks.set(part, track);
    track.enabled = !this.#muted;
    track.onmute = track.onunmute = this.#onChange;
    track.onended = () => {
      this.#lose(part, `The ${SENSORS[part].noun} was taken away.`);
      this.#onChange();
    };
    if (part === "camera") return void (this.#video.srcObject = stream);
    if (!this.#recorder) {
      await this.#in.audioWorklet.addModule("/page/phone/recorder.js");
      this.#recorder = new AudioWorkletNode(this.#in, "recorder");
      this.#recorder.port.onmessage = ({ data }) => this.#tracks.has("mic") && this.#onSound(data);
      this.#recorder.connect(this.#in.destination);
    }
    this.#source?.disconnect();
    this.#source = this.#in.createMediaStreamSource(stream);
    this.#source.connect(this.#recorder);
  }

  #lose(part, why) {
    this.#tracks.get(part)?.stop();
    this.#tracks.delete(part);
    this.faults.set(part, why);
  }

  // The parts that work, as the daemon is told of them.
  get offer() {
    const mic_rate = this.#tracks.has("mic") ? this.#in.sampleRate : null;
    return {
      mic_rate,
      speaker: this.#parts.includes("speaker"),
      camera: this.#tracks.has("camera"),
    };
  }

  // A phone call, for one, takes the audio away for a while.
  get flowing() {
    const { mic_rate, speaker } = this.offer;
    const hears = !mic_rate || (this.#in.state === "running" && !this.#tracks.get("mic").muted);
    return this.isOpen && hears && (!speaker || this.#out.state === "running");
  }

  resume() {
    for (const context of [this.#in, this.#out]) context.resume().catch(() => {}); // see `flowing`
    if (this.offer.camera) this.#video.play().catch(() => {}); // a paused one gives no pictures
  }

  mute(muted) {
    this.#muted = muted;
    for (const track of this.#tracks.values()) track.enabled = !muted;
  }

  play(pcm) {
    const samples = Float32Array.from(new Int16Array(pcm), (sample) => sample / 32768);
    const buffer = new AudioBuffer({ length: samples.length, sampleRate: SPEAKER_RATE });
    buffer.copyToChannel(samples, 0);
    const now = this.#out.currentTime * SPEAKER_RATE;
    if (this.#nextSample <= now) this.#nextSample = Math.ceil(now + CUSHION_S * SPEAKER_RATE);
    const source = new AudioBufferSourceNode(this.#out, { buffer });
    source.onended = () => this.#playing.delete(source);
    source.connect(this.#out.destination);
    source.start(this.#nextSample / SPEAKER_RATE);
    this.#playing.add(source);
    this.#nextSample += samples.length;
  }

  flush() {
    for (const source of this.#playing) source.stop();
    this.#playing.clear();
    this.#nextSample = 0;
  }

  // A hidden page's video stands still, and an old picture must never pass for a new one.
  async shoot() {
    // The daemon may ask before the camera's first frame, and would wait seconds to ask again.
    if (this.#video.readyState < HTMLMediaElement.HAVE_CURRENT_DATA) {
      await new Promise((done) => this.#video.addEventListener("loadeddata", done, { once: true }));
    }
    const { videoWidth: width, videoHeight: height, paused } = this.#video;
    if (document.hidden || paused || !width) return null;
    const scale = Math.min(1, LONGEST_SIDE / Math.max(width, height));
    const canvas = document.createElement("canvas");
    [canvas.width, canvas.height] = [width * scale, height * scale];
    canvas.getContext("2d").drawImage(this.#video, 0, 0, canvas.width, canvas.height);
    const jpeg = await new Promise((done) => canvas.toBlob(done, "image/jpeg", 0.85));
    return jpeg?.arrayBuffer();
  }

  // Turns the microphone and the camera off, until `open`.
  release() {
    this.#releases++;
    this.isOpen = false;
    for (const track of this.#tracks.values()) track.stop();
    this.#tracks.clear();
    this.#video.srcObject = null;
  }

  close() {
    this.#in.onstatechange = this.#out.onstatechange = null;
    this.release();
    this.#in.close();
    this.#out.close();
  }
}
