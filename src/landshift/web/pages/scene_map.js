// Leaflet in the pair's own pixels: a latitude is a row, and a longitude a column.
import { leaflet as L } from "nicegui-leaflet";

const TILE = 256;
const YELLOW = "#ffe600";

export default {
  template: `
    <div class="scene" :class="mode">
      <div ref="map" class="canvas"></div>
      <div class="divider" :style="{left: split + '%'}" role="slider" tabindex="0" aria-label="Swipe between before and after"
           :aria-valuenow="Math.round(split)" aria-valuemin="0" aria-valuemax="100"
           @pointerdown="$event.target.setPointerCapture($event.pointerId)" @pointermove="drag"
           @keydown.left="swipe(split - 5)" @keydown.right="swipe(split + 5)"></div>
      <span class="tag before">{{ scene.labels[0] }}</span>
      <span class="tag after">{{ scene.labels[1] }}</span>
      <span v-if="scene.north !== null" class="tag north"><i :style="{rotate: scene.north + 'deg'}">↑</i> N</span>
    </div>`,
  props: { scene: Object, change: String, showsChange: Boolean, mode: String, drawn: Array, clicks: Array },
  emits: ["picked", "outlined"],
  data: () => ({ split: 50 }),
  mounted() {
    this.build();
    this.observer = new ResizeObserver(() => {
      this.map.invalidateSize();
      if (!this.moved) this.fit();
    });
    this.observer.observe(this.$refs.map);
  },
  unmounted() {
    this.observer.disconnect();
    this.map.remove();
  },
  watch: {
    scene(now, was) {
      const shape = ({ width, height, squash, mirrored, metres }) => [width, height, squash, mirrored, metres].join();
      if (shape(now) !== shape(was)) this.build();
      else if (now.tiles !== was.tiles) this.showDates();
    },
    change: "showChange",
    showsChange: "showChange",
    drawn: "showMarks",
    clicks: "showMarks",
    mode(mode) {
      this.corners = [];
      this.showMarks();
      this.map.doubleClickZoom[mode ? "disable" : "enable"]();
    },
  },
  methods: {
    build() {
      const { width, height, squash, mirrored, metres } = this.scene;
      this.map?.remove();
      this.tileSize = L.point(TILE, Math.round(TILE * squash));
      const crs = L.extend({}, L.CRS.Simple, {
        transformation: new L.Transformation(1, 0, ((mirrored ? -1 : 1) * this.tileSize.y) / TILE, 0),
        // Tiles are then a whole number of pixels wide at any zoom, and no seams show between them.
        scale: (zoom) => (2 ** Math.floor(zoom) * Math.floor(64 * 2 ** (zoom - Math.floor(zoom)))) / 64,
        distance: (a, b) => metres * Math.hypot(a.lng - b.lng, (a.lat - b.lat) * squash),
      });
      this.bounds = L.latLngBounds([0, 0], [height, width]);
      this.farthest = Math.min(-Math.ceil(Math.log2(Math.max(width, height * squash) / 200)), 0);
      this.map = L.map(this.$refs.map, {
        crs,
        minZoom: this.farthest,
        maxZoom: 5,
        zoomSnap: 0,
        wheelPxPerZoomLevel: 40,
        maxBounds: this.bounds.pad(1),
        attributionControl: false,
        zoomControl: false,
        fadeAnimation: false,
      });
      for (const [order, name] of ["after", "before", "change"].entries()) this.map.createPane(name).style.zIndex = 200 + order;
      if (metres) L.control.scale({ imperial: false, maxWidth: 140 }).addTo(this.map);
      L.control.zoom({ position: "bottomright" }).addTo(this.map);
      this.layers = {};
      this.corners = [];
      this.marks = L.layerGroup().addTo(this.map);
      this.region = L.layerGroup().addTo(this.map);
      this.map.on("move resize", this.clip).on("click", this.clicked);
      this.map.on("zoomstart dragstart", () => (this.moved = true));
      this.fit();
      this.showDates();
      this.showChange();
      this.showMarks();
    },
    fit() {
      this.map.fitBounds(this.bounds, { animate: false });
      this.moved = false;
      this.clip();
    },
    lay(name, address, maxNativeZoom) {
      this.layers[name]?.remove();
      if (!address) return;
      // Where rows run north they count upwards on the screen, and the server turns each tile over.
      const row = ({ y }) => (this.scene.mirrored ? -1 - y : y);
      const { bounds, tileSize } = this;
      const options = { pane: name, bounds, tileSize, row, minZoom: this.farthest, maxNativeZoom };
      this.layers[name] = L.tileLayer(`${address}/${name}/{z}/{x}/{row}`, options).addTo(this.map);
    },
    showDates() {
      for (const date of ["after", "before"]) this.lay(date, this.scene.tiles, 0);
    },
    showChange() {
      this.region.clearLayers();
      this.lay("change", this.showsChange && this.change, this.scene.finest);
    },
    showMarks() {
      const line = { color: YELLOW, weight: 2, dashArray: "6 5", fill: false, interactive: false };
      const dot = { radius: 6, color: "#1b2420", weight: 2, fillColor: YELLOW, fillOpacity: 1, interactive: false };
      this.marks.clearLayers();
      if (this.mode === "drawing") L.polygon(this.corners, line).addTo(this.marks);
      else if (this.drawn.length) L.polygon(this.drawn, line).addTo(this.marks);
      for (const point of [...this.corners, ...this.clicks]) L.circleMarker(point, dot).addTo(this.marks);
    },
    showRegion(rings) {
      const outline = L.polyline(rings, { color: YELLOW, weight: 3, interactive: false, className: "region" });
      this.region.clearLayers().addLayer(outline);
      this.map.fitBounds(outline.getBounds().pad(0.6), { maxZoom: 2.5, animate: false });
      this.moved = true;
    },
    clicked({ latlng, containerPoint }) {
      if (this.mode === "pointing" && this.bounds.contains(latlng)) {
        const before = containerPoint.x < (this.map.getSize().x * this.split) / 100;
        this.$emit("picked", [latlng.lat, latlng.lng, before ? "before" : "after"]);
      } else if (this.mode === "drawing") {
        const near = (corner) => corner && this.map.latLngToContainerPoint(corner).distanceTo(containerPoint) < 12;
        if (near(this.corners[0]) || near(this.corners.at(-1))) return this.finish();
        this.corners.push([latlng.lat, latlng.lng]);
        this.showMarks();
      }
    },
    finish() {
      this.$emit("outlined", { corners: this.corners });
    },
    drag(event) {
      if (!event.target.hasPointerCapture(event.pointerId)) return;
      const box = this.$el.getBoundingClientRect();
      this.swipe((100 * (event.clientX - box.left)) / box.width);
    },
    swipe(split) {
      this.split = Math.min(Math.max(split, 0), 100);
      this.clip();
    },
    clip() {
      const size = this.map.getSize();
      const from = this.map.containerPointToLayerPoint([0, 0]);
      const to = this.map.containerPointToLayerPoint([(size.x * this.split) / 100, size.y]);
      const corners = [[from.x, from.y], [to.x, from.y], [to.x, to.y], [from.x, to.y]];
      this.map.getPane("before").style.clipPath = `polygon(${corners.map(([x, y]) => `${x}px ${y}px`)})`;
    },
  },
};
