// Sends files one by one as plain bodies, which the server writes straight to disk.
export default {
  template: `
    <div class="drop" :class="{over, filled: chosen}" @dragover.prevent="over = true" @dragleave="over = false"
         @drop.prevent="over = false; send([...$event.dataTransfer.files])">
      <div class="what">
        <span class="kicker">{{ label }}</span>
        <span class="name" :title="chosen">{{ sending ? "Uploading, " + percent + "%" : chosen || "Drop an image here" }}</span>
      </div>
      <input ref="input" type="file" multiple hidden :aria-label="label + ' files'" @change="send([...$event.target.files])">
      <div class="actions">
        <q-btn v-if="sending" flat dense no-caps color="primary" label="Stop" @click="request.abort()" />
        <template v-else>
          <q-btn flat dense no-caps color="primary" icon="folder_open" label="Choose" @click="$emit('browse')" />
          <q-btn flat dense no-caps color="primary" icon="upload" label="Upload" @click="$refs.input.click()" />
        </template>
      </div>
    </div>`,
  props: { label: String, chosen: String, url: String, limit: Number, tooLarge: String },
  emits: ["browse", "uploaded", "failed"],
  data: () => ({ over: false, sending: false, percent: 0 }),
  methods: {
    async send(files) {
      this.$refs.input.value = "";
      if (this.sending || !files.length) return;
      const total = files.reduce((sum, file) => sum + file.size, 0);
      if (total > this.limit) return this.$emit("failed", this.tooLarge);
      const batch = Math.random().toString(36).slice(2);
      let sent = 0;
      this.sending = true;
      try {
        for (const file of files) {
          await this.put(batch, file, (loaded) => (this.percent = Math.floor((100 * (sent + loaded)) / (total || 1))));
          sent += file.size;
        }
        this.$emit("uploaded", batch);
      } catch (error) {
        if (error) this.$emit("failed", error.message);
      }
      this.sending = false;
      this.percent = 0;
    },
    put(batch, file, progress) {
      return new Promise((resolve, reject) => {
        const request = (this.request = new XMLHttpRequest());
        const broken = `${file.name} could not be sent. Pack a folder into a zip file, or try again.`;
        request.open("PUT", `${this.url}/${batch}?name=${encodeURIComponent(file.name)}`);
        request.responseType = "json";
        request.upload.onprogress = (event) => progress(event.loaded);
        request.onload = () => (request.status < 300 ? resolve() : reject(new Error(request.response?.detail ?? broken)));
        request.onerror = () => reject(new Error(broken));
        request.onabort = () => reject(null);
        request.send(file);
      });
    },
  },
};
