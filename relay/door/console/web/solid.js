// Just enough 3D for a few smooth, convex shapes on a 2D canvas, so that no graphics card is needed.
//
// A shape is its support function: given a direction, the point of its surface that faces that way.
// The points that get the same light then lie on a circle of directions, and filling those curves
// from the darkest to the brightest shades the shape. Axes are toward the viewer, right and up.

/**
 * @typedef {[number, number, number]} Vector
 * @typedef {{axes: [Vector, Vector, Vector], origin: Vector}} Frame Places a part's own coordinates.
 * @typedef {(direction: Vector) => Vector} Shape
 */

/** @type {(a: Vector, b: Vector) => number} */
const dot = (a, b) => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];

/** @type {(value: (axis: number) => number) => Vector} */
const vector = (value) => [value(0), value(1), value(2)];

/** @type {(axes: Frame["axes"], v: Vector, i: number) => number} */
const along = (axes, v, i) => axes[0][i] * v[0] + axes[1][i] * v[1] + axes[2][i] * v[2];

/** @type {(frame: Frame, point: Vector) => Vector} */
export function place({ axes, origin }, point) {
  return [along(axes, point, 0) + origin[0], along(axes, point, 1) + origin[1], along(axes, point, 2) + origin[2]];
}

/** @type {Frame} */
export const screen = {
  axes: [
    [1, 0, 0],
    [0, 1, 0],
    [0, 0, 1],
  ],
  origin: [0, 0, 0],
};

/** @type {(frame: Frame, offset: Vector) => Frame} */
export const shifted = (frame, offset) => ({ axes: frame.axes, origin: place(frame, offset) });

/** @type {(frame: Frame, axis: 0 | 1 | 2, degrees: number) => Frame} */
export function rotated(frame, axis, degrees) {
  const [sin, cos] = [Math.sin((degrees * Math.PI) / 180), Math.cos((degrees * Math.PI) / 180)];
  const [a, b] = [frame.axes[(axis + 1) % 3], frame.axes[(axis + 2) % 3]];
  /** @type {Frame["axes"]} */
  const axes = [...frame.axes];
  axes[(axis + 1) % 3] = vector((i) => a[i] * cos + b[i] * sin);
  axes[(axis + 2) % 3] = vector((i) => b[i] * cos - a[i] * sin);
  return { axes, origin: frame.origin };
}

/**
 * A box with soft edges: an ellipsoid at a squareness of 2, and ever more of a box above that.
 * @type {(half: Vector, squareness: number) => Shape}
 */
export const pebble = (half, squareness) => (direction) => {
  const reach = vector((i) => Math.abs(direction[i] * half[i]));
  const share = vector((i) => reach[i] ** (1 / (squareness - 1)));
  const size = dot(reach, share) ** (1 / squareness);
  return vector((i) => (Math.sign(direction[i]) * half[i] * share[i]) / size);
};

/**
 * A shape turned about the upright axis.
 * @type {(profile: {radius: number, height: number}[]) => Shape}
 */
export const vase =
  (profile) =>
  ([x, y, z]) => {
    const out = Math.hypot(x, y) || 1e-9;
    // The profile is convex, so its reach in any direction rises to one peak.
    const reach = (/** @type {number} */ i) => profile[i].radius * out + profile[i].height * z;
    let [low, high] = [0, profile.length - 1];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (reach(middle + 1) > reach(middle)) low = middle + 1;
      else high = middle;
    }
    const best = profile[low];
    return [(x / out) * best.radius, (y / out) * best.radius, best.height];
  };

/**
 * Joins points that are already placed.
 * @param {Vector[]} points
 */
export function trace(points) {
  const path = new Path2D();
  for (const [, right, up] of points) path.lineTo(right, -up);
  return path;
}

/** @type {(steps: number, point: (cos: number, sin: number) => Vector) => Vector[]} */
export const around = (steps, point) =>
  Array.from({ length: steps }, (_, i) =>
    point(Math.cos((2 * Math.PI * i) / steps), Math.sin((2 * Math.PI * i) / steps)),
  );

// The light comes from the front, above and to the left. The other two are at right angles to it.
const [light, across, over] = rotated(rotated(screen, 2, -28), 1, -36).axes;
const bands = 36;
const dimmest = -0.6;

/**
 * Returns a shape's outline, and then each smaller and brighter patch of it.
 * @param {Shape} shape
 * @param {Frame} frame
 */
export function patches(shape, frame) {
  /** @type {(direction: Vector) => Vector} */
  const surface = ([toward, right, up]) => {
    // A direction that faces away is brought round to the outline.
    const local = vector((i) => dot(frame.axes[i], [Math.max(toward, 0), right, up]));
    return place(frame, shape(local));
  };
  const paths = [trace(around(240, (cos, sin) => surface([0, cos, sin])))];
  paths[0].closePath();
  for (let band = 0; band < bands; band++) {
    const level = dimmest + ((1 - dimmest) * band) / bands;
    const spread = Math.sqrt(1 - level * level);
    const ring = around(96, (cos, sin) => vector((i) => light[i] * level + spread * (across[i] * cos + over[i] * sin)));
    paths.push(trace(ring.map(surface)));
  }
  return paths;
}

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {Path2D[]} paths From patches.
 * @param {Vector} shadow Red, green and blue.
 * @param {Vector} lit
 */
export function shade(pen, paths, shadow, lit) {
  paths.forEach((path, band) => {
    const brightness = (band / bands) ** 0.9;
    pen.fillStyle = `rgb(${vector((i) => shadow[i] + (lit[i] - shadow[i]) * brightness).join(" ")})`;
    pen.fill(path);
  });
  // So many fills leave the edge jagged.
  Object.assign(pen, { strokeStyle: `rgb(${vector((i) => (shadow[i] + 2 * lit[i]) / 3).join(" ")})`, lineWidth: 1.1 });
  pen.stroke(paths[0]);
}
