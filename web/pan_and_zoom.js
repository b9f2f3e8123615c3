// Moves a picture by dragging and zooms it by the wheel, through its viewBox.

export const ZOOM_STEP = 1.2;
/** A press that moves fewer pixels than this is a click. */
export const DRAG_DISTANCE = 4;

/**
 * How far a turn of the wheel zooms out. A touchpad sends many small turns.
 * @param {WheelEvent} event
 */
export const wheelFactor = ({ deltaY, deltaMode }) =>
  ZOOM_STEP ** (deltaMode ? Math.sign(deltaY) : Math.max(Math.min(deltaY / 100, 1), -1));

/**
 * Makes a picture's frame `factor` times as large, around a point of the window.
 * @param {SVGSVGElement} picture
 * @param {number} factor
 * @param {{clientX: number, clientY: number}} around
 */
export function zoomPicture(picture, factor, around) {
  const frame = picture.viewBox.baseVal;
  const fixed = pointIn(picture, around);
  frame.x = fixed.x + (frame.x - fixed.x) * factor;
  frame.y = fixed.y + (frame.y - fixed.y) * factor;
  frame.width *= factor;
  frame.height *= factor;
}

/**
 * @param {SVGSVGElement} picture
 * @param {{clientX: number, clientY: number}} place
 */
export const pointIn = (picture, { clientX, clientY }) =>
  new DOMPoint(clientX, clientY).matrixTransform(picture.getScreenCTM()?.inverse());

/** @param {SVGSVGElement} picture */
export function makeMovable(picture) {
  /** @type {{press: PointerEvent, point: DOMPoint} | null} */
  let grip = null;
  picture.setAttribute("width", "100%");
  picture.setAttribute("height", "100%");
  picture.addEventListener("pointerdown", (press) => {
    press.preventDefault();
    grip = { press, point: pointIn(picture, press) };
  });
  picture.addEventListener("pointermove", (event) => {
    if (!grip || event.buttons !== 1) return;
    const { press, point } = grip;
    // Once the picture has the pointer, the click that ends the drag reaches nothing in it.
    if (Math.hypot(event.clientX - press.clientX, event.clientY - press.clientY) >= DRAG_DISTANCE)
      picture.setPointerCapture(event.pointerId);
    const now = pointIn(picture, event);
    picture.viewBox.baseVal.x += point.x - now.x;
    picture.viewBox.baseVal.y += point.y - now.y;
  });
  picture.addEventListener(
    "wheel",
    (event) => {
      event.preventDefault();
      zoomPicture(picture, wheelFactor(event), event);
    },
    { passive: false },
  );
}
