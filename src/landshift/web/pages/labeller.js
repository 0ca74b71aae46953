// Shows one point at a time. A key counts only once both pictures are there, and the next point comes only once it is saved.
const AHEAD = 4;
const SIDES = [17, 33, 65, 129, 257];

export default {
  template: `
    <div class="stack labeller" :data-ready="ready">
      <div class="line">
        <span role="status">{{ finished ? "Every point is labelled." : "Point " + count(at + 1) + " of " + count(labels.length) }}</span>
        <small>{{ count(done) }} labelled</small>
      </div>
      <q-linear-progress :value="done / labels.length" size="5px" rounded instant-feedback />
      <div v-if="problem" class="notice problem" role="alert">{{ problem }}</div>
      <template v-if="!finished">
        <div class="dates">
          <figure v-for="(name, date) in ['Before', 'After']">
            <div class="peephole" :style="{'--side': side, '--pixels': 2 * reach + 1, '--squash': squash}">
              <img :key="at" :src="picture(at, date)" :alt="name" @load="loaded[date] = true" @error="explain(date)">
              <i></i>
            </div>
            <figcaption>{{ name }}{{ dates[date] && " · " + dates[date] }}<span v-if="date">{{ across }} across</span></figcaption>
          </figure>
        </div>
        <div class="row">
          <button v-for="(choice, position) in choices" class="choice" :aria-pressed="labels[at] === choice" @click="choose(choice)">
            <kbd v-if="keyOf(position)">{{ keyOf(position) }}</kbd>{{ title(choice) }}
          </button>
        </div>
      </template>
      <div class="row aids">
        <button :disabled="!at" @click="go(at - 1)"><kbd>←</kbd>Back</button>
        <button :disabled="!labels[at]" @click="go(at + 1)"><kbd>→</kbd>On</button>
        <button :disabled="!history.length" @click="undo"><kbd>⌫</kbd>Undo</button>
        <button @click="zoom(-1)"><kbd>+</kbd>Closer</button>
        <button @click="zoom(1)"><kbd>−</kbd>Wider</button>
      </div>
    </div>`,
  props: { url: String, choices: Array, saved: Array, dates: Array, reach: Number, metres: Number, squash: Number },
  emits: ["finished"],
  data() {
    return { labels: [...this.saved], at: 0, level: 2, loaded: [false, false], saving: false, problem: "", history: [] };
  },
  computed: {
    done: (self) => self.labels.filter(Boolean).length,
    finished: (self) => self.at >= self.labels.length,
    ready: (self) => self.loaded.every(Boolean) && !self.saving,
    side: (self) => SIDES[self.level],
    across: (self) => (self.metres ? `${self.count(Number((self.side * self.metres).toPrecision(2)))} m` : `${self.side} pixels`),
  },
  created() {
    this.go(this.following(-1));
  },
  mounted() {
    addEventListener("keydown", this.pressed);
    if (this.finished) this.$emit("finished");
  },
  unmounted() {
    removeEventListener("keydown", this.pressed);
  },
  methods: {
    count: (number) => number.toLocaleString("en-GB"),
    picture(number, date) {
      return `${this.url}/${number}/${date}`;
    },
    title(choice) {
      // Beside other classes, "changed" would be taken for any change.
      const name = choice === "changed" && this.choices.length > 3 ? "otherwise changed" : choice;
      return name[0].toUpperCase() + name.slice(1);
    },
    keyOf(position) {
      return position === this.choices.length - 1 ? "?" : position < 10 ? String(position) : "";
    },
    following(number) {
      const next = [this.labels.indexOf("", number + 1), this.labels.indexOf("")].find((found) => found >= 0);
      return next ?? this.labels.length;
    },
    go(number) {
      if (number < 0) return;
      if (number !== this.at) this.loaded = [false, false];
      this.at = number;
      // They are held, so that the browser keeps them decoded.
      this.ahead = [];
      for (let next = number + 1; next < Math.min(number + 1 + AHEAD, this.labels.length); next++) {
        for (const date of [0, 1]) this.ahead.push(Object.assign(new Image(), { src: this.picture(next, date) }));
      }
    },
    zoom(step) {
      this.level = Math.min(Math.max(this.level + step, 0), SIDES.length - 1);
    },
    pressed(event) {
      if (event.ctrlKey || event.metaKey || event.altKey || this.saving) return;
      const choice = this.choices.find((_, position) => this.keyOf(position) === event.key.replace("/", "?"));
      const action = {
        ArrowLeft: () => this.go(this.at - 1),
        // Passing over the hard points would bias the estimate.
        ArrowRight: () => this.labels[this.at] && this.go(this.at + 1),
        Backspace: () => event.repeat || this.undo(),
        "+": () => this.zoom(-1),
        "=": () => this.zoom(-1),
        "-": () => this.zoom(1),
      }[event.key];
      if (!choice && !action) return;
      event.preventDefault();
      // A key that is held down would label points unseen.
      if (action) action();
      else if (!event.repeat) this.choose(choice);
    },
    async choose(label) {
      const [number, earlier] = [this.at, this.labels[this.at]];
      if (!this.ready || this.finished || !(await this.save(number, label))) return;
      this.history.push([number, earlier]);
      this.go(this.following(number));
      if (this.finished) this.$emit("finished");
    },
    async undo() {
      const last = this.history.at(-1);
      if (!last || this.saving || !(await this.save(...last))) return;
      this.history.pop();
      this.go(last[0]);
    },
    async save(number, label) {
      this.saving = true;
      this.problem = await this.fault(`${this.url}/${number}?label=${encodeURIComponent(label)}`, "PUT", "The label was not saved.");
      this.saving = false;
      if (!this.problem) this.labels[number] = label;
      return !this.problem;
    },
    async explain(date) {
      this.problem = (await this.fault(this.picture(this.at, date), "GET", "The picture cannot be shown.")) || "Reload the page.";
    },
    async fault(address, method, outcome) {
      try {
        const reply = await fetch(address, { method });
        return reply.ok ? "" : `${outcome} ${(await reply.json()).detail}`;
      } catch {
        return `${outcome} The server does not answer.`;
      }
    },
  },
};
