// The browser's microphone, speaker and camera.

const SPEAKER_RATE = 24_000;
const CUSHION_S = 0.05;
const LONGEST_SIDE = 1600; // enough for small print; the daemon scales it down for the rest

const REFUSALS = {
  NotAllowedError: "Allow the microphone and the camera in the browser, and try again.",
  NotFoundError: "This device lacks a microphone or a camera. Try it without the camera.",
  NotReadableError: "Another app is using the microphone or the camera.",
};

export class Media {
  #in = new AudioContext();
  #out = new AudioContext({ sampleRate: SPEAKER_RATE }); // at its own rate, pieces join cleanly
  #tracks = [];
  #playing = new Set();
  #nextSample = 0;
  #video;

  // Call it from a click: a browser starts no audio otherwise.
  static async open(parts, video, onSound, onChange) {
    const media = new Media();
    try {
      await media.#start(parts, video, onSound, onChange);
    } catch (error) {
      media.close();
      throw new Error(REFUSALS[error.name] ?? error.message);
    }
    return media;
  }

  async #start(parts, video, onSound, onChange) {
    const [mic, speaker, camera] = ["mic", "speaker", "camera"].map((p) => parts.includes(p));
    this.offer = { mic_rate: mic ? this.#in.sampleRate : null, speaker, camera };
    this.#video = video;
    this.#in.onstatechange = this.#out.onstatechange = onChange;
    if (!mic && !camera) return;
    const stream = await navigator.mediaDevices.getUserMedia({
      audio: mic && { channelCount: 1, echoCancellation: true },
      video: camera && { facingMode: "environment", width: LONGEST_SIDE, frameRate: 10 },
    });
    this.#tracks = stream.getTracks();
    for (const track of this.#tracks) track.onended = track.onmute = track.onunmute = onChange;
    if (mic) {
      await this.#in.audioWorklet.addModule("/page/recorder.js");
      const recorder = new AudioWorkletNode(this.#in, "recorder");
      recorder.port.onmessage = ({ data }) => onSound(data);
      this.#in.createMediaStreamSource(stream).connect(recorder).connect(this.#in.destination);
    }
    if (camera) {
      video.srcObject = stream;
      await video.play();
    }
    this.resume();
  }

  get ended() {
    return this.#tracks.some((track) => track.readyState === "ended");
  }

  // A phone call, for one, takes the audio away for a while.
  get flowing() {
    const muted = this.#tracks.some((track) => track.kind === "audio" && track.muted);
    return !muted && this.#in.state === "running" && this.#out.state === "running";
  }

  resume() {
    this.#in.resume();
    this.#out.resume();
    if (this.offer.camera) this.#video.play();
  }

  mute(muted) {
    for (const track of this.#tracks) track.enabled = !muted;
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
    const { videoWidth: width, videoHeight: height, paused } = this.#video;
    if (document.hidden || paused || !width) return null;
    const scale = Math.min(1, LONGEST_SIDE / Math.max(width, height));
    const canvas = document.createElement("canvas");
    [canvas.width, canvas.height] = [width * scale, height * scale];
    canvas.getContext("2d").drawImage(this.#video, 0, 0, canvas.width, canvas.height);
    const jpeg = await new Promise((done) => canvas.toBlob(done, "image/jpeg", 0.85));
    return jpeg?.arrayBuffer();
  }

  close() {
    this.#in.onstatechange = this.#out.onstatechange = null;
    for (const track of this.#tracks) track.stop();
    this.#video.srcObject = null;
    this.#in.close();
    this.#out.close();
  }
}
